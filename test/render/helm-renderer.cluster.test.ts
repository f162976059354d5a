import { afterEach, describe, expect, test, vi } from 'vitest';
import type { ClusterView } from '../../src/render/types.js';
import type { ValueLayer } from '../../src/stack/model.js';
import { api, freshNamespace } from '../support/cluster.js';
import { pathWithPrograms } from '../support/programs.js';
import { createUser, READ_RIGHTS } from '../support/users.js';
import { chartFolder, object, render, yamlLayer } from './chart-harness.js';

afterEach(() => vi.unstubAllEnvs());

const options = { renderer: 'helm' } as const;

describe.each([4, 3] as const)('with Helm %i', (helm) => {
  test('gives what the built-in renderer gives', async () => {
    vi.stubEnv('PATH', pathWithPrograms({ helm }));
    const chart = chartFolder({
      'templates/a.yaml': object(
        'ConfigMap',
        'a',
        'data:\n  a: "{{ .Values }} {{ .Release }} {{ .Files.Get "extra" }} {{ .Capabilities.KubeVersion }}"',
      ),
      'templates/h.yaml': object('Pod', 'h', '  annotations: {helm.sh/hook: pre-upgrade}'),
      'templates/NOTES.txt': 'é {{ .Release.Revision }}{{ .Values.nope }}\n',
      'crds/a.yaml': object('CustomResourceDefinition', 'a'),
    });
    const layers: ValueLayer[] = [
      yamlLayer('float: 1000000\ntext: "no"'),
      { type: 'set', flag: 'set', expression: 'a\\.b.int[1]=1000000', origin: {} },
    ];
    const setup = {
      layers,
      source: { files: [{ name: 'extra', data: Buffer.from('laid in') }], kubeVersion: '1.30.1' },
      target: { revision: 7, isInstall: false, isUpgrade: true },
    };
    expect((await render(chart, { ...setup, options })).rendered).toEqual((await render(chart, setup)).rendered);
    await expect(render(chartFolder({ 'templates/a.yaml': '{{ fail "says no" }}' }), { options })).rejects.toThrow(
      'says no',
    );
  });

  test('sees the cluster with no more than the right to read, even for kinds it lacks and objects it has', async () => {
    vi.stubEnv('PATH', pathWithPrograms({ helm }));
    const [namespace, reader, { gitVersion }] = await Promise.all([
      freshNamespace(),
      createUser(READ_RIGHTS),
      api('GET', '/version'),
    ]);
    await api('POST', `/api/v1/namespaces/${namespace}/configmaps`, {
      metadata: { name: 'there' },
      data: { a: 'found' },
    });
    const cluster: ClusterView = {
      context: reader.context,
      kubeconfig: reader.kubeconfig,
      kubeVersion: { gitVersion, major: '', minor: '' },
      apiVersions: [],
      lookup: () => Promise.reject(new Error('Helm looks for itself')),
    };
    const seen = `{{ (lookup "v1" "ConfigMap" .Release.Namespace "there").data.a }} {{ .Capabilities.KubeVersion }} {{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }} {{ .Capabilities.APIVersions.Has "policy/v1beta1" }}`;
    const there = { 'templates/a.yaml': object('ConfigMap', 'there', `data: {a: "${seen}"}`) };
    const unknownKind = { 'templates/b.yaml': 'apiVersion: example.com/v1\nkind: Unknown\nmetadata: {name: u}' };
    const setup = { options, target: { namespace, cluster } };
    expect((await render(chartFolder(there), setup)).rendered.objects).toMatchObject([
      { data: { a: `found ${gitVersion} true false` } },
    ]);

    const planned = await render(chartFolder(unknownKind), setup);
    expect([planned.rendered.objects.length, planned.problems]).toEqual([1, []]);
    const looking = chartFolder({ ...unknownKind, 'templates/NOTES.txt': '{{ lookup "v1" "Secret" "a" "b" }}' });
    const upgrade = await render(looking, {
      options,
      target: { namespace, cluster, isInstall: false, isUpgrade: true },
    });
    expect(upgrade.problems).toMatchObject([{ severity: 'error', code: 'lookup-unavailable' }]);
  });
});
