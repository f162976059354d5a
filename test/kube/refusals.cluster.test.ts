import { test } from 'vitest';
import { freshNamespace } from '../support/cluster.js';
import { expectFinding, findingsOf } from '../support/findings.js';
import { clientFor, configMap } from './clients.js';

const namespace = await freshNamespace('refusals');
const mistyped = { ...configMap(namespace, 'mistyped'), data: 'text' };

test.each([
  ['not-found', (client) => client.create(configMap(`${namespace}-absent`, 'web')), [`${namespace}-absent`]],
  ['api-error', (client) => client.create(mistyped), [`ConfigMap ${namespace}/mistyped`, 'data']],
  [
    'conflict',
    async (client) => {
      await client.create(configMap(namespace, 'twice'));
      await client.create(configMap(namespace, 'twice'));
    },
    [`ConfigMap ${namespace}/twice`, 'already exists'],
  ],
  [
    'connection-closed',
    async (client) => {
      client.close();
      await client.logs({ namespace, name: 'web' });
    },
    [`Pod ${namespace}/web`],
  ],
])('%s', async (code, call, facts) => expectFinding(await findingsOf(() => call(clientFor())), code, ...facts));
