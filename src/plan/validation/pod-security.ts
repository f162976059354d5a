// The Pod Security Standards, for a namespace that does not exist yet and so allows no dry run.
import { getAt, type Json, type JsonObject, objectAt, objectsAt } from '../../core/data/json.js';
import { type KubeObject, refOf } from '../../core/model/object.js';
import type { Problem } from '../../core/problem.js';
import { podSpecOf } from '../../objects/pods.js';
import { objectWarning } from '../problems.js';

interface Pod {
  spec: JsonObject;
  containers: JsonObject[];
  /** What the pod or any container sets at these keys of its `securityContext`. */
  given(...keys: string[]): Json[];
  /** What holds for each container: its own setting, else the pod's. */
  effective(...keys: string[]): (Json | undefined)[];
}

/** Each check by what a pod that fails it has. */
type Checks = Record<string, (pod: Pod) => boolean>;

const BASELINE_CAPABILITIES = [
  ...['AUDIT_WRITE', 'CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID', 'KILL', 'MKNOD', 'NET_BIND_SERVICE'],
  ...['SETFCAP', 'SETGID', 'SETPCAP', 'SETUID', 'SYS_CHROOT'],
];
const SELINUX_TYPES = ['', 'container_t', 'container_init_t', 'container_kvm_t', 'container_engine_t'];
const SAFE_SYSCTLS =
  /^(kernel\.shm_rmid_forced|net\.ipv4\.(ip_local_(port_range|reserved_ports)|ip_unprivileged_port_start|ping_group_range|tcp_(syncookies|fin_timeout|keepalive_(time|intvl|probes)|[rw]mem)))$/;
const RESTRICTED_VOLUMES = [
  ...['name', 'configMap', 'csi', 'downwardAPI', 'emptyDir', 'ephemeral', 'image'],
  ...['persistentVolumeClaim', 'projected', 'secret'],
];

const isOutside = (values: Json[], allowed: Json[]) => values.flat().some((value) => !allowed.includes(value));

const BASELINE: Checks = {
  'a host namespace': ({ spec }) => [spec.hostNetwork, spec.hostPID, spec.hostIPC].includes(true),
  'a privileged container': ({ given }) =>
    [...given('privileged'), ...given('windowsOptions', 'hostProcess')].includes(true),
  'an added capability that is not a default one': ({ given }) =>
    isOutside(given('capabilities', 'add'), BASELINE_CAPABILITIES),
  'a hostPath volume': ({ spec }) => objectsAt(spec, 'volumes').some(({ hostPath }) => hostPath),
  'a hostPort': ({ containers }) => containers.some((one) => objectsAt(one, 'ports').some(({ hostPort }) => hostPort)),
  'an Unconfined profile': ({ given }) =>
    [...given('seccompProfile', 'type'), ...given('appArmorProfile', 'type')].includes('Unconfined'),
  'forbidden seLinuxOptions': ({ given }) =>
    isOutside(given('seLinuxOptions', 'type'), SELINUX_TYPES) ||
    isOutside([...given('seLinuxOptions', 'user'), ...given('seLinuxOptions', 'role')], ['']),
  'an unsafe sysctl': ({ spec }) =>
    objectsAt(spec, 'securityContext', 'sysctls').some(({ name }) => !SAFE_SYSCTLS.test(String(name))),
};

const onLinux = (fails: Checks[string]) => (pod: Pod) => getAt(pod.spec, 'os', 'name') !== 'windows' && fails(pod);

const RESTRICTED: Checks = {
  ...BASELINE,
  'a restricted type of volume': ({ spec }) =>
    objectsAt(spec, 'volumes').some((volume) =>
      isOutside(
        Object.keys(volume).filter((key) => volume[key]),
        RESTRICTED_VOLUMES,
      ),
    ),
  'no runAsNonRoot: true': ({ given, effective }) =>
    given('runAsNonRoot').includes(false) || effective('runAsNonRoot').includes(undefined),
  'runAsUser: 0': ({ given }) => given('runAsUser').includes(0),
  'no allowPrivilegeEscalation: false': onLinux(({ effective }) =>
    effective('allowPrivilegeEscalation').some((one) => one !== false),
  ),
  'no seccompProfile': onLinux(({ effective }) => effective('seccompProfile', 'type').includes(undefined)),
  'capabilities other than drop: [ALL] and add: [NET_BIND_SERVICE]': onLinux(
    ({ given, effective }) =>
      effective('capabilities', 'drop').some((dropped) => ![dropped].flat().includes('ALL')) ||
      isOutside(given('capabilities', 'add'), ['NET_BIND_SERVICE']),
  ),
};

const LEVELS = new Map([
  ['baseline', BASELINE],
  ['restricted', RESTRICTED],
]);

/** It is only a warning, since the cluster may exempt the pod, or a webhook may change it first. */
export function podSecurityProblems(object: KubeObject, namespace: KubeObject): Problem[] {
  const spec = podSpecOf(object);
  if (!spec) return [];
  const { name, labels = {} } = namespace.metadata;
  const pod = podOf(spec);
  for (const mode of ['enforce', 'warn']) {
    const label = `pod-security.kubernetes.io/${mode}`;
    // The standards had fewer checks before 1.25.
    if (/^v1\.(1?\d|2[0-4])$/.test(labels[`${label}-version`] ?? '')) continue;
    const level = labels[label] ?? '';
    const failed = Object.entries(LEVELS.get(level) ?? {}).flatMap(([what, fails]) => (fails(pod) ? what : []));
    if (failed.length === 0) continue;
    const outcome = mode === 'enforce' ? 'refuse' : 'warn of';
    const text = `the new namespace ${name} will ${outcome} its pods, which violate the Pod Security level "${level}": they have ${failed.join('; ')}`;
    const hint = `change the pod's spec, or the namespace's label ${label}`;
    return [objectWarning(refOf(object), { code: 'pod-security', text, hint })];
  }
  return [];
}

function podOf(spec: JsonObject): Pod {
  const containers = ['initContainers', 'containers'].flatMap((key) => objectsAt(spec, key));
  const settingOf = (holder: JsonObject, keys: string[]) =>
    getAt(objectAt(holder, 'securityContext'), ...keys) ?? undefined;
  return {
    spec,
    containers,
    given: (...keys) =>
      [spec, ...containers].map((holder) => settingOf(holder, keys)).filter((one) => one !== undefined),
    effective: (...keys) => containers.map((container) => settingOf(container, keys) ?? settingOf(spec, keys)),
  };
}
