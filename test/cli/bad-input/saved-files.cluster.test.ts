import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseYaml, toYaml } from '../../../src/yaml/index.js';
import { api, freshNamespace, kubeconfig } from '../../support/cluster.js';
import { keelson } from '../../support/keelson.js';
import { writeFiles } from '../../support/temp.js';
import { crlf, project, utf16 } from './project.js';

test('a kubeconfig, values and a plan that PowerShell saved are applied', async () => {
  const namespace = await freshNamespace();
  const save = (text: string) => utf16(crlf(text));
  const cwd = project({
    'my config': save(toYaml(parseYaml(readFileSync(kubeconfig, 'utf8')))),
    'values.yaml': save('city: Київ\n'),
  });
  const release = ['web', './chart', '-n', namespace, '-f', 'values.yaml', '--kubeconfig', 'my config'];
  writeFiles(cwd, { 'plan.json': save((await keelson(['plan', ...release, '-o', 'json'], { cwd })).stdout) });
  expect(await keelson(['apply', ...release, '--plan', 'plan.json'], { cwd })).toMatchObject({ exitCode: 0 });
  const { data } = await api('GET', `/api/v1/namespaces/${namespace}/configmaps/web`);
  expect(data).toEqual({ values: '{"city":"Київ"}' });
});
