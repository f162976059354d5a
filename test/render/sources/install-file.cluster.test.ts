import { readFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { toYaml } from '../../../src/yaml/index.js';
import { ends, ours, succeeds } from '../../engine/helmfile/tools.js';
import { api, freshNamespace, kubectl, uniqueName } from '../../support/cluster.js';
import { tempFolder } from '../../support/temp.js';

const TOLERATION = { key: 'dedicated', operator: 'Exists', effect: 'NoSchedule' };

/** The example's install.yaml under names of its own, with a CRD whose schema has this many fields. */
function published(namespace: string, fields: number) {
  const name = uniqueName('courier');
  const example = fileURLToPath(new URL('../../../examples/manifests/vendor/install.yaml', import.meta.url));
  const field = {
    type: 'string',
    description: 'What the field is for, at the length that generators write. '.repeat(3),
  };
  const properties = Object.fromEntries(Array.from({ length: fields }, (_, index) => [`field${index}`, field]));
  const text = readFileSync(example, 'utf8')
    .replaceAll('courier', name)
    .replace(/^ +priority: .*\n/m, toYaml(properties).replace(/^(?=.)/gm, ' '.repeat(16)));
  const cwd = tempFolder({
    'install.yaml': text,
    'keelson.config.ts': `import { addTolerations, defineStack, manifests } from 'keelson';
export default defineStack({ releases: [manifests({ name: 'courier', namespace: '${namespace}', files: ['install.yaml'],
  transforms: [addTolerations([${JSON.stringify(TOLERATION)}])] })] });`,
  });
  return { cwd, name };
}

async function tolerationsIn(namespace: string) {
  const lists = ['deployments', 'statefulsets'].map((kind) =>
    api('GET', `/apis/apps/v1/namespaces/${namespace}/${kind}`),
  );
  return (await Promise.all(lists)).flatMap(({ items }) =>
    items.map(({ spec }) => spec.template.spec.tolerations.at(-1)),
  );
}

test('it applies with a CRD too large for kubectl apply, and then plans as unchanged', async () => {
  const namespace = uniqueName('install');
  const { cwd, name } = published(namespace, 2000);
  await succeeds(ours(cwd, ['apply', '--wait']));
  const crd = await api('GET', `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/parcels.${name}.example.com`);
  expect(JSON.stringify(crd.spec).length).toBeGreaterThan(256 * 1024);
  expect(await tolerationsIn(namespace)).toEqual([TOLERATION, TOLERATION]);
  await ends(0, ours(cwd, ['plan', '--detailed-exitcode', '--verify-all']));
  await succeeds(ours(cwd, ['destroy', '--yes', '--allow-data-loss']));
});

test("kubectl apply -R takes the rendered folder, and puts its objects in the release's namespace", async () => {
  const namespace = await freshNamespace('install');
  const { cwd } = published(namespace, 1);
  await succeeds(ours(cwd, ['render', '--out', 'rendered']));
  await kubectl(['apply', '-R', '-f', path.join(cwd, 'rendered')]);
  expect(await tolerationsIn(namespace)).toEqual([TOLERATION, TOLERATION]);
  await kubectl(['delete', '-R', '-f', path.join(cwd, 'rendered'), '--wait=false']);
});
