import { expect, test } from 'vitest';
import { KeelsonError } from '../../src/core/errors.js';
import { connect } from '../../src/kube/connect.js';
import { loadKubeconfig } from '../../src/kube/kubeconfig.js';
import { cluster, tryHelm3, tryHelm4 } from '../support/cluster.js';
import { tempFile, tempFolder } from '../support/temp.js';

const ca = tempFile('ca.crt', cluster.ca);
const trusted = { server: cluster.server, 'certificate-authority': ca };
const admin = { token: cluster.token };

function kubeconfigOf(ofCluster: object, user: object): string {
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'test',
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    clusters: [{ name: 'test', cluster: ofCluster }],
    users: [{ name: 'test', user }],
  };
  return tempFile('config', JSON.stringify(config));
}

async function mayListSecrets(env: Record<string, string>): Promise<boolean> {
  try {
    const client = connect(loadKubeconfig({ env, serviceAccountFolder: tempFolder() }).resolve());
    await client.list({ apiVersion: 'v1', kind: 'Secret', namespace: 'default' }).finally(() => client.close());
    return true;
  } catch (error) {
    if (error instanceof KeelsonError) return false;
    throw error;
  }
}

const untrusted = kubeconfigOf({ server: cluster.server }, admin);
const working = kubeconfigOf(trusted, admin);
const misnamed = kubeconfigOf({ ...trusted, 'tls-server-name': 'other.example' }, admin);
const failingPlugin = { apiVersion: 'client.authentication.k8s.io/v1beta1', command: 'false' };
const HELM_KUBETOKEN = cluster.token;
const HELM_KUBEAPISERVER = cluster.server;
const HELM_KUBEINSECURE_SKIP_TLS_VERIFY = 'true';

test.each<[string, string, Record<string, string>, boolean]>([
  ['no kubeconfig', `${tempFolder()}/absent`, { HELM_KUBEAPISERVER, HELM_KUBETOKEN, HELM_KUBECAFILE: ca }, true],
  ['an authority', untrusted, { HELM_KUBECAFILE: ca }, true],
  ['no check', misnamed, { HELM_KUBEINSECURE_SKIP_TLS_VERIFY }, true],
  ['both of those', working, { HELM_KUBECAFILE: ca, HELM_KUBEINSECURE_SKIP_TLS_VERIFY }, false],
  ['another name', working, { HELM_KUBETLS_SERVER_NAME: 'other.example' }, false],
  ["a server, without the kubeconfig's name", misnamed, { HELM_KUBEAPISERVER }, true],
  ['a wrong token', working, { HELM_KUBETOKEN: 'wrong' }, false],
  ['a token for a login plugin', kubeconfigOf(trusted, { exec: failingPlugin }), { HELM_KUBETOKEN }, true],
  [
    'a token beside a wrong token file',
    kubeconfigOf(trusted, { tokenFile: tempFile('token', 'wrong') }),
    { HELM_KUBETOKEN },
    false,
  ],
  ['a user', working, { HELM_KUBEASUSER: 'nobody' }, false],
  ['groups', working, { HELM_KUBEASUSER: 'nobody', HELM_KUBEASGROUPS: 'shop,system:masters, ' }, true],
])('%s, as in Helm', async (_name, kubeconfig, env, works) => {
  const helms = await Promise.all([tryHelm3, tryHelm4].map((helm) => helm(['list'], { kubeconfig, env })));
  const ours = await mayListSecrets({ ...env, KUBECONFIG: kubeconfig });
  expect([...helms.map(({ exitCode }) => exitCode === 0), ours]).toEqual([works, works, works]);
});

test('a flag beats its own variable only', () => {
  const env = { KUBECONFIG: working, HELM_KUBEASUSER: 'ci', HELM_KUBEASGROUPS: 'shop' };
  expect(loadKubeconfig({ env, as: 'me' }).resolve().user.impersonate).toMatchObject({ user: 'me', groups: ['shop'] });
});

test("a pod's token does not go to another server", () => {
  const serviceAccountFolder = tempFolder({ token: 'of-the-pod', 'ca.crt': cluster.ca, namespace: 'ci' });
  const pod = { HOME: tempFolder(), KUBERNETES_SERVICE_HOST: 'pod.example', KUBERNETES_SERVICE_PORT: '443' };
  const access = loadKubeconfig({ env: { ...pod, HELM_KUBEAPISERVER }, serviceAccountFolder }).resolve();
  expect([access.server, access.namespace, access.user]).toEqual([cluster.server, 'ci', {}]);
});
