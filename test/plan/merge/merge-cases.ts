// Who wins a field. merge.test.ts runs these cases without a cluster, and merge.cluster.test.ts asks a real server.
import { charts, type LiveName } from '../../fixtures/live-objects.js';
import { env } from '../../fixtures/objects.js';
import type { Given } from './inputs.js';

/** `outcome` lists the fields that change, and then the fields added by hand that are reported and kept. */
type Case = [title: string, live: LiveName, given: Given, outcome: string[]];

const { config, deployment, secret, service, tuned, widget } = charts;
const WEB = 'pod.containers[name=web]';
const ARGS_REVERTED = `${WEB}.args: ['--quiet','--debug'] → ['--quiet']`;
const IMAGE_REVERTED = `${WEB}.image: nginx:1.14.0 → nginx:1.16.0`;
const SCALE_REVERTED = 'spec.replicas: 1 → 0';
const KEPT_KEY = 'kept data.extra: secret-key';
const TOLERATIONS = { tolerations: [{ key: 'ours' }] };

// biome-ignore format: a table
export const MERGE_CASES: Record<string, Case[]> = {
  'changes in the chart': [
    ['the same chart changes nothing', 'config', {}, []],
    ['a new value is written', 'config', { chart: config({ a: '9', b: '2' }) }, ['data.a: 1 → 9']],
    ['a new key is added', 'config', { chart: config({ a: '1', b: '2', c: '3' }) }, ['+ data.c: 3']],
    ['a new key with an empty value is added', 'config', { chart: config({ a: '1', b: '2', c: '' }) }, ["+ data.c: ''"]],
    ['a chart may empty its own value', 'config', { chart: config({ a: '', b: '2' }) }, ["data.a: 1 → ''"]],
  ],
  removals: [
    ['a key that the chart drops is removed', 'config', { chart: config({ a: '1' }) }, ['- data.b']],
    ['a map that the chart empties loses all its keys', 'config', { chart: config({}) }, ['- data.a', '- data.b']],
    ['a dropped key is removed if Helm 3 wrote it', 'config-helm3', { chart: config({ a: '1' }) }, ['- data.b']],
    ['a dropped key is removed after a restore from backup', 'config-restored', { chart: config({ a: '1' }) }, ['- data.b']],
    ['a dropped key stays if a controller has given it its own value', 'config-operated', { chart: config({ a: '1' }) }, []],
    ['a dropped key is removed if a person has changed it', 'config-edited', { chart: config({ b: '2' }) }, ['- data.a', '+ data.b: 2']],
    ['a key of ours that no revision has is removed', 'config', { chart: config({ a: '1' }), previous: [] }, ['- data.b']],
    ["dropping all keys leaves a controller's keys", 'config-operated', { chart: config({}) }, ['- data.a']],
    ['a dropped probe goes with its defaults', 'deployment', { chart: tuned({ readinessProbe: undefined }) }, [`- ${WEB}.readinessProbe`]],
    ['a dropped probe goes if Helm 3 owns its defaults', 'deployment-helm3', { chart: tuned({ readinessProbe: undefined }) }, [`- ${WEB}.readinessProbe`]],
  ],
  'hand edits': [
    ['a changed value and a deleted key are put back', 'config-edited', {}, ['data.a: edited → 1', '+ data.b: 2']],
    ['an edit that the chart has adopted is no change', 'config-edited', { chart: config({ a: 'edited' }) }, []],
    ['an added key is removed', 'config-added', {}, ['- data.extra']],
    ['an image and a scale are put back', 'deployment-edited', {}, [SCALE_REVERTED, IMAGE_REVERTED]],
    ['a known dashboard counts as a person, and an unknown one as a controller', 'config-labelled', {}, ['- metadata.labels.team']],
    ['manualManagers makes a manager count as a person', 'config-labelled', { manualManagers: { now: ['portal'], known: ['portal'] } }, ['- metadata.labels.tier']],
    ['what a newly named manager added earlier is kept', 'config-labelled', { manualManagers: { now: ['portal'], known: [] } }, ['kept metadata.labels.tier: inherited']],
    ['a key added to a Secret is kept', 'secret-filled', {}, [KEPT_KEY]],
    ['a label added to a Namespace is kept', 'namespace-labelled', {}, ['kept metadata.labels.team: namespace-metadata']],
    ['an added keep policy is kept, and so is a finalizer', 'config-protected', {}, ['kept metadata.annotations["helm.sh/resource-policy"]: keep-policy']],
  ],
  'drift modes': [
    ['keep-added keeps an added key', 'config-added', { drift: 'keep-added' }, ['kept data.extra: keep-added']],
    ['keep-added still puts back what the chart sets', 'config-edited', { drift: 'keep-added' }, ['data.a: edited → 1', '+ data.b: 2']],
    ["the default keeps what was added before keelson's first write", 'config-added', { inherited: 'all' }, ['kept data.extra: inherited']],
    ['the default goes on keeping it in later runs', 'config-added', { inherited: ['data.extra'] }, ['kept data.extra: inherited']],
    ['the default removes what was added after that write', 'config-added', { inherited: ['data.other'] }, ['- data.extra']],
    ['revert also removes what was added before that write', 'config-added', { drift: 'revert', inherited: 'all' }, ['- data.extra']],
    ['revert keeps a key added to a Secret', 'secret-filled', { drift: 'revert' }, [KEPT_KEY]],
    ["revert keeps a controller's fields", 'deployment-operated', { drift: 'revert' }, []],
  ],
  "controllers' fields": [
    ['an added key stays, and a key of the chart is put back', 'config-operated', {}, ['data.b: theirs → 2']],
    ['a sidecar, an added toleration and a restart stay', 'deployment-operated', {}, []],
    ['they also stay when the chart changes', 'deployment-operated', { chart: deployment({ container: { image: 'nginx:2' }, pod: TOLERATIONS }) }, [`${WEB}.image: nginx:1.16.0 → nginx:2`]],
    ['a key added to a selector stays', 'service-operated', {}, []],
    ['it also stays when the chart changes the selector', 'service-operated', { chart: service({ selector: { app: 'new' } }) }, ['spec.selector.app: web → new']],
    ['a rule added to a Role never stays', 'role-widened', {}, ["rules: [{'apiGroups':[''],'resources':['pods'],'verbs':['get']},{'apiGroups':[''],'resources':['pods'],'verbs':['delete']}] → [{'apiGroups':[''],'resources':['pods'],'verbs':['get']}]"]],
    ['the live scale stays under an autoscaler', 'deployment-edited', { autoscaled: true }, [IMAGE_REVERTED]],
    ['the live scale stays if the chart stops setting it', 'deployment-edited', { chart: deployment({ spec: { replicas: undefined } }) }, [IMAGE_REVERTED]],
    ["a value that the release's own hook set stays", 'config-operated', { setByHooks: ['data.b'] }, []],
  ],
  placeholders: [
    ['a placeholder that a controller has filled stays', 'widget-operated', {}, []],
    ['a placeholder that a person has filled is emptied', 'widget-edited', { ignore: [{ path: 'spec.tags' }] }, ["spec.colour: red → ''"]],
    ['a real value in the chart wins', 'secret-filled', { chart: secret({ user: 'app', token: 'ours' }) }, [`data.token: ${btoa('filled')} → ${btoa('ours')}`, KEPT_KEY]],
  ],
  'lists with keys': [
    ['an item that the chart adds is added', 'widget', { chart: widget({ parts: [{ id: 'a' }, { id: 'b', count: 2 }] }) }, ["+ spec.parts[id=b]: {'count':2,'id':'b'}"]],
    ['a field of one item changes', 'widget', { chart: widget({ parts: [{ id: 'a', count: 2 }] }) }, ['spec.parts[id=a].count: 1 → 2']],
    ['an item added by hand is removed', 'deployment-added', {}, [ARGS_REVERTED, `- ${WEB}.env[name=DEBUG]`]],
    ['keep-added keeps an item added by hand', 'deployment-added', { drift: 'keep-added' }, [ARGS_REVERTED, `kept ${WEB}.env[name=DEBUG]: keep-added`]],
    ["an item that the chart drops goes, and a controller's item stays", 'widget-operated', { chart: widget({ parts: [] }) }, ['- spec.parts[id=a]']],
    ['items take the order of the chart', 'deployment-operated', { chart: deployment({ container: { env: env('B', 'A') }, pod: TOLERATIONS }) },
      [`${WEB}.env: [{'name':'A','value':'a'},{'name':'B','value':'b'}] → [{'name':'B','value':'b'},{'name':'A','value':'a'}]`]],
    ['a port whose number was edited goes even under keep-added, since its name must be unique', 'service-edited', { drift: 'keep-added', chart: service({ ports: [{ name: 'http', port: 80, protocol: 'TCP', targetPort: 80 }] }) },
      ['- spec.ports[port=81,protocol=TCP]', "+ spec.ports[port=80,protocol=TCP]: {'name':'http','port':80,'protocol':'TCP','targetPort':80}"]],
  ],
  sets: [
    ['a member added by hand is removed', 'widget-added', {}, ['- spec.parts[id=b]', "spec.zones: ['a','b'] → ['a']"]],
    ['keep-added keeps a member added by hand', 'widget-added', { drift: 'keep-added' }, ['kept spec.parts[id=b]: keep-added', 'kept spec.zones[1]: keep-added']],
    ["a member that the chart drops goes, and a controller's member stays", 'widget-operated', { chart: widget({ zones: [] }) }, ["spec.zones: ['a','b'] → ['b']"]],
    ["the chart's member is added beside a controller's", 'widget-operated', { chart: widget({ zones: ['a', 'c'] }) }, ["spec.zones: ['a','b'] → ['a','b','c']"]],
  ],
  'atomic lists': [
    ['the chart replaces the whole list', 'widget', { chart: widget({ tags: ['x', 'y'] }) }, ["spec.tags: ['a'] → ['x','y']"]],
    ['a list edited by hand is put back, even under keep-added', 'widget-edited', { drift: 'keep-added' }, ["spec.colour: red → ''", "spec.tags: ['a','b'] → ['a']"]],
    ["a controller's item stays when the chart changes the list", 'widget-operated', { chart: widget({ tags: ['x'] }) }, ["spec.tags: ['a','b'] → ['x','b']"]],
    ["a controller's item stays when the chart drops the list", 'deployment-operated', { chart: deployment() }, ["pod.tolerations: [{'key':'ours'},{'key':'spot'}] → [{'key':'spot'}]"]],
  ],
  'ignore rules': [
    ['a path keeps a hand edit', 'config-edited', { ignore: [{ path: 'data.a' }] }, ['+ data.b: 2']],
    ['a path keeps a key deleted', 'config-edited', { ignore: [{ path: 'data.b' }] }, ['data.a: edited → 1']],
    ['a path keeps an added key, and does not report it', 'config-added', { ignore: [{ path: 'data.extra' }] }, []],
    ['a path wins over a new value in the chart', 'config', { chart: config({ a: '9', b: '9' }), ignore: [{ path: 'data.a' }] }, ['data.b: 2 → 9']],
    ['a path keeps a key that the chart drops', 'config', { chart: config({ a: '1' }), ignore: [{ path: 'data.b' }] }, []],
    ['a path covers all below it', 'config-edited', { ignore: [{ path: 'data' }] }, []],
    ['a wildcard matches any item', 'deployment-edited', { ignore: [{ path: 'spec.template.spec.containers[*].image' }] }, [SCALE_REVERTED]],
    ['a path names an item by its key', 'widget-added', { ignore: [{ path: 'spec.parts[id=b]' }] }, ["spec.zones: ['a','b'] → ['a']"]],
    ['a manager keeps only its own edits', 'deployment-edited', { ignore: [{ manager: 'kubectl-set' }] }, [SCALE_REVERTED]],
    ['a path and a manager must both match', 'config-added', { ignore: [{ path: 'data.extra', manager: 'kubectl-edit' }] }, ['- data.extra']],
    ['stringData means data', 'secret-filled', { chart: charts.secret({ user: 'other', token: '' }), ignore: [{ path: 'stringData' }] }, []],
    ['a key with dots needs no quotes', 'config', { chart: config({ a: '1', b: '2', 'a.conf': 'x' }), ignore: [{ path: 'data.a.conf' }] }, []],
    ['a path keeps the key of an item', 'service-edited', { ignore: [{ path: 'spec.ports[*].port' }] }, []],
    ['a path keeps the key of an item that it names', 'service-edited', { ignore: [{ path: 'spec.ports[name=http].port' }] }, []],
    ['a path keeps the key that it names the item by', 'service-edited', { ignore: [{ path: 'spec.ports[port=80].port' }] }, []],
    ['a manager keeps the key of an item', 'service-edited', { ignore: [{ manager: 'kubectl-edit' }] }, []],
    ['a rule with neither covers the whole object', 'deployment-edited', { ignore: [{ kind: 'Deployment' }] }, []],
  ],
  "the server's defaults": [
    ['defaults, omitted zero values and respelled quantities are no change', 'deployment', {}, []],
    ['defaults that Helm 3 owns are no change', 'deployment-helm3', {}, []],
    ['a default that the chart starts to set is no change', 'deployment', { chart: tuned({}, { dnsPolicy: 'ClusterFirst' }) }, []],
    ['the chart may override a default', 'deployment', { chart: tuned({ imagePullPolicy: 'Always' }) }, [`${WEB}.imagePullPolicy: IfNotPresent → Always`]],
    ['an equal quantity is no change', 'deployment', { chart: tuned({ resources: { limits: { cpu: '0.500' } } }) }, []],
    ['another quantity is a change', 'deployment', { chart: tuned({ resources: { limits: { cpu: '600m' } } }) }, [`${WEB}.resources.limits.cpu: 500m → 600m`]],
    ['an allocated address and node port stay', 'service', {}, []],
    ["a CRD's defaults stay", 'widget', {}, []],
    ['a default goes if it cannot stand beside a rendered field', 'deployment-edited', { chart: deployment({ spec: { strategy: { type: 'Recreate' } } }) },
      [SCALE_REVERTED, '- spec.strategy.rollingUpdate', 'spec.strategy.type: RollingUpdate → Recreate', IMAGE_REVERTED]],
  ],
  nulls: [
    ['a null in a built-in kind counts as omitted', 'deployment', { chart: tuned({ env: null }, { affinity: null }) }, []],
    ['a null removes what the chart had set', 'widget', { chart: widget({ size: null }) }, ['- spec.size']],
    ['a null in a map of strings is the empty string', 'config', { chart: config({ a: null, b: '2' }) }, ["data.a: 1 → ''"]],
    ['a stored null can be given a value', 'widget', { chart: widget({ owner: 'me' }) }, ['spec.owner: null → me']],
    ['a stored null that the chart drops is removed', 'widget', { chart: widget({ owner: undefined }) }, ['- spec.owner']],
  ],
};
