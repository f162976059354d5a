import { expect, test } from 'vitest';
import { apply, load, plan } from '../../../src/index.js';
import { freshNamespace, kubectl } from '../../support/cluster.js';
import { programs } from '../../support/programs.js';
import { ECHO_CHART } from '../../support/stack.js';
import { tempFolder } from '../../support/temp.js';

/** Ends once it has seen the Lease renewed. */
const WATCH = `renewed() { "$1" --kubeconfig "$2" get lease keelson.web -n "$3" -o 'jsonpath={.spec.renewTime}'; }
first=$(renewed "$@") || exit 1
for _ in $(seq 60); do sleep 0.5; [ "$(renewed "$@")" = "$first" ] || exit 0; done
echo "the Lease was not renewed" >&2; exit 1`;

test("a Lease is renewed while another stack's `exec` runs", async () => {
  const namespace = await freshNamespace('exec');
  const kubeconfig = process.env.KEELSON_TEST_KUBECONFIG;
  const cwd = tempFolder({
    ...ECHO_CHART,
    'helmfile.yaml': `releases: [{name: web, chart: ./chart, namespace: ${namespace}}]`,
    'chart/templates/found.yaml': `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: found-{{ len (lookup "v1" "Secret" "${namespace}" "late") }}`,
    'watch.sh': WATCH,
    'other.yaml.gotmpl': `{{ exec "sh" (list "watch.sh" "${programs.kubectl}" "${kubeconfig}" "${namespace}") }}
releases: [{name: other, chart: ./chart}]`,
  });
  const prepared = await plan(await load({ cwd, kubeconfig }));
  // This changes the plan, so apply asks again while it holds the Lease.
  await kubectl(['create', 'secret', 'generic', 'late', '-n', namespace]);
  const loaded: string[] = [];
  const approveReplan = async () => {
    loaded.push((await load({ cwd, file: 'other.yaml.gotmpl' })).releases[0].name);
    return true;
  };
  expect(await apply(prepared, { approveReplan })).toMatchObject({ succeeded: true });
  expect(loaded).toEqual(['other']);
});
