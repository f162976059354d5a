// Users with fewer rights than an administrator. Keelson acts as one of them by impersonation.
import { readFileSync } from 'node:fs';
import { tempFile } from '../../../test/support/temp.js';
import type { Data } from '../data.js';
import { must, send, until } from './client.js';
import type { Fixtures } from './fixtures.js';

const RBAC = 'rbac.authorization.k8s.io/v1';
const READ_VERBS = ['get', 'list', 'watch'];
export const VERBS = [...READ_VERBS, 'create', 'update', 'patch', 'delete'];

const rule = (resources: string[], verbs: string[]) => ({ apiGroups: ['*'], resources, verbs });

function user(fixtures: Fixtures, role: string, rules: () => Promise<Data[]>): Promise<string> {
  const name = `${fixtures.run}-${role}`;
  return fixtures.once(name, async () => {
    const metadata = { name };
    const subjects = [{ kind: 'User', name }];
    await fixtures.install(
      { apiVersion: RBAC, kind: 'ClusterRole', metadata, rules: await rules() },
      { apiVersion: RBAC, kind: 'ClusterRoleBinding', metadata, subjects, roleRef: { kind: 'ClusterRole', name } },
    );
    const review = { spec: { user: name, resourceAttributes: { resource: 'nodes', verb: 'get' } } };
    const ask = () => must(send('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', review));
    await until(`${name} has its rights`, async () => (await ask()).status.allowed);
    return name;
  });
}

export const reader = (fixtures: Fixtures) => user(fixtures, 'reader', async () => [rule(['*'], READ_VERBS)]);

/** One who may do everything but one verb on one resource. RBAC can only grant, so all the others are listed. */
export function userWithout(fixtures: Fixtures, verb: string, resource: string): Promise<string> {
  return user(fixtures, `no-${verb}-${resource}`, async () => {
    const resources = await fixtures.once('resources', servedResources);
    const otherVerbs = [...VERBS, 'bind', 'escalate'].filter((other) => other !== verb);
    const otherResources = resources.filter((other) => other !== resource);
    return [rule(['*'], otherVerbs), rule(otherResources, [verb])];
  });
}

async function servedResources(): Promise<string[]> {
  const { groups } = await must(send('GET', '/apis'));
  const builtIn = groups.filter(({ name }: Data) => !name.includes('.') || name.endsWith('.k8s.io'));
  const paths = ['/api/v1', ...builtIn.map(({ preferredVersion }: Data) => `/apis/${preferredVersion.groupVersion}`)];
  const answers = await Promise.all(paths.map((path) => send('GET', path)));
  return ['widgets', ...answers.flatMap(({ body }) => body.resources ?? []).map(({ name }) => name)];
}

export function kubeconfigAs(name: string, kubeconfig: string): string {
  const config = JSON.parse(readFileSync(kubeconfig, 'utf8'));
  config.users[0].user.as = name;
  return tempFile('kubeconfig', JSON.stringify(config));
}
