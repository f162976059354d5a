import { readFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { diffLines } from 'diff';
import { beforeAll, expect, test, vi } from 'vitest';
import { loadStack } from '../../src/engine/load/load-stack.js';
import { writeObjectFolder } from '../../src/render/folder/write.js';
import { pathWithPrograms } from '../support/programs.js';
import { renderRelease, runOptions } from '../support/stack.js';
import { tempFolder } from '../support/temp.js';

beforeAll(() => void vi.stubEnv('PATH', pathWithPrograms()));

const load = (name, environment) =>
  loadStack({ cwd: fileURLToPath(new URL(`../../examples/${name}`, import.meta.url)), environment, ...runOptions() });

async function render(name, environment) {
  const stack = await load(name, environment);
  const all = await Promise.all(stack.releases.map((release) => renderRelease(release)));
  expect([...stack.problems, ...all.flatMap(({ problems }) => problems), ...stack.problemsAfterRender()]).toEqual([]);
  return Object.fromEntries(all.flatMap(({ objects }) => objects.map((o) => [`${o.kind} ${o.metadata.name}`, o])));
}

const withPod = (spec, more = {}) => ({ spec: { ...more, template: { spec } } });

test('chart', async () => {
  expect(await render('chart', 'prod')).toMatchObject({
    'Deployment web': withPod(
      { containers: [{ args: ['--port=8080', '--metrics'] }] },
      { replicas: 3, revisionHistoryLimit: 3 },
    ),
    'ConfigMap web': { data: { LOG_LEVEL: 'warn' } },
    'ConfigMap web-dashboards': { data: { 'orders.json': expect.stringContaining('Orders') } },
  });
});

test('kustomize', async () => {
  expect(await render('kustomize')).toMatchObject({
    'Deployment cache': withPod(
      { containers: [{ image: 'mirror.example.com/hub/library/memcached:1.6' }] },
      { replicas: 2 },
    ),
  });
});

test('jsonnet', async () => {
  expect(await render('jsonnet')).toMatchObject({
    'Deployment api': { spec: { replicas: 2 } },
    'Service api': { metadata: { labels: { team: 'checkout' } } },
  });
});

test('helmfile-wrapped', async () => {
  expect(await render('helmfile-wrapped')).toMatchObject({
    'Deployment indexer': withPod({ nodeSelector: { pool: 'batch' }, containers: [{ args: ['default'] }] }),
    'Deployment mailer': withPod({ containers: [{ args: ['receipts', 'newsletter'] }] }),
  });
});

test('manifests: the rendered folder differs only by the tolerations, and is the same each time', async () => {
  const [release] = (await load('manifests')).releases;
  async function folderText(transforms) {
    const folder = tempFolder();
    const { objects } = await renderRelease({ ...release, transforms });
    const { written } = writeObjectFolder(folder, [{ ...release, objects }], { holdsSecret: () => false });
    return written.map((file) => readFileSync(path.join(folder, file), 'utf8')).join('');
  }
  const transformed = await folderText(release.transforms);
  const toleration = '      - effect: NoSchedule\n        key: dedicated\n        operator: Exists\n';
  const changes = diffLines(await folderText([]), transformed).filter(({ added, removed }) => added || removed);
  expect(changes.map(({ added, value }) => [added, value])).toEqual([
    [true, `      tolerations:\n${toleration}`],
    [true, toleration],
  ]);
  expect(await folderText(release.transforms)).toBe(transformed);
});
