// Projects and flags that helmfile takes, although they look wrong or mean nothing here.
import { describe, expect, test } from 'vitest';
import { objectsByKey } from '../../../scripts/parity/helmfile.js';
import { parseCommandLine } from '../../../src/cli/parse.js';
import { BOTH_WAYS } from '../../support/both-ways.js';
import { ends, project, succeeds, theirs, yaml } from './tools.js';

const withReleases = (releases: object[], more = {}) =>
  project({ 'helmfile.yaml': yaml({ ...more, releases: releases.map((one) => ({ chart: './echo', ...one })) }) });

describe.each(BOTH_WAYS)('%s', (_way, tool) => {
  test('`list` warns of needs that cannot be met, and `template` refuses them', async () => {
    const cwd = withReleases([
      { name: 'web', needs: ['gone', 'db'] },
      { name: 'db', needs: ['web'] },
    ]);
    await succeeds(theirs(cwd, ['list', '--skip-charts']));
    const { stdout, stderr } = await succeeds(tool(cwd, ['list']));
    expect(stdout.match(/^(web|db)\b/gm).sort()).toEqual(['db', 'web']);
    expect(stderr).toMatch(/needs "gone".*in a cycle/s);
    await ends(1, tool(cwd, ['template']));
  });

  test('a release that is not installed may have any name', async () => {
    const cwd = withReleases([
      { name: 'web' },
      { name: 'old_web/..', installed: false },
      { name: 'db', namespace: 'old shop', installed: false },
    ]);
    const expected = await succeeds(theirs(cwd, ['template', '--skip-deps']));
    expect(objectsByKey((await succeeds(tool(cwd, ['template']))).stdout)).toEqual(objectsByKey(expected.stdout));
    // Nothing but `web` is selected, so no request can hold these names.
    await ends(3, tool(cwd, ['destroy', '--yes', '-l', 'name!=web']));
  });

  test('`template` follows templateArgs, and --template-args in their place', async () => {
    const cwd = withReleases([{ name: 'web' }], { helmDefaults: { templateArgs: ['--set key=1'] } });
    expect((await succeeds(tool(cwd, ['template']))).stdout).toContain('{\\"key\\":1}');
    expect((await succeeds(tool(cwd, ['template', '--template-args=--set flag=2']))).stdout).toContain(
      '{\\"flag\\":2}',
    );
  });

  test('`template` follows enableDNS, and --enable-dns and --is-upgrade in templateArgs', async () => {
    const cwd = project({
      'c/Chart.yaml': '{apiVersion: v2, name: c, version: 1.0.0}',
      'c/templates/a.yaml': `{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {
        a: '{{ .Release.Name }} {{ getHostByName "127.0.0.1" | default "none" }} {{ .Release.IsUpgrade }}'}}`,
      'helmfile.yaml': `helmDefaults: {enableDNS: true}
releases: [{name: a, chart: ./c}, {name: b, chart: ./c, enableDNS: false}]`,
    });
    const printed = async (...flags) => (await succeeds(tool(cwd, ['template', ...flags]))).stdout;
    expect(await printed()).toMatch(/a 127.0.0.1 false.*b none false/s);
    expect(await printed('--template-args=--enable-dns --is-upgrade')).toContain('b 127.0.0.1 true');
  });

  test('--post-renderer-args gets a notice where no release has a post-renderer', async () => {
    const { stderr } = await succeeds(tool(withReleases([{ name: 'web' }]), ['template', '--post-renderer-args=x']));
    expect(stderr).toContain('--post-renderer-args has no effect');
  });
});

test.each([
  ['sync --server-side auto --track-failed-logs --helm-stuck-grace 30 --repo-retries 3', 4],
  ['apply --template-args=--dry-run=server --skip-diff-validation-on-install', 0],
])("helmfile 1.7's `%s` is taken with %i notices", (line, count) => {
  expect(parseCommandLine(line.split(' ')).notices).toHaveLength(count);
});
