// Asks the server who the user is and what they may do. The server stores nothing for these requests.
import { getAt, type Json, type JsonObject, stringAt } from '../core/data/json.js';
import { isApiError } from './api-error.js';
import type { Identity, Right } from './client.js';
import { callSettings, type Endpoint } from './endpoint.js';
import { buildPath, versionSegments } from './paths.js';

export async function isAllowed(endpoint: Endpoint, right: Right): Promise<boolean | undefined> {
  const body = { kind: 'SelfSubjectAccessReview', spec: { resourceAttributes: { ...right } } };
  const status = await review(endpoint, 'authorization.k8s.io/v1', body);
  if (getAt(status, 'allowed') === true) return true;
  // If an authorization webhook failed, the answer is unknown and not a refusal.
  return status === undefined || /webhook/i.test(stringAt(status, 'evaluationError') ?? '') ? undefined : false;
}

export async function readIdentity(endpoint: Endpoint): Promise<Identity | undefined> {
  const user = getAt(await review(endpoint, 'authentication.k8s.io/v1', { kind: 'SelfSubjectReview' }), 'userInfo');
  const username = stringAt(user, 'username');
  return username === undefined ? undefined : { username, groups: [getAt(user, 'groups') ?? []].flat().map(String) };
}

async function review(endpoint: Endpoint, apiVersion: string, body: JsonObject): Promise<Json | undefined> {
  try {
    const answer = await endpoint.requester.json<Json>({
      ...callSettings(endpoint, {}),
      subject: 'cannot ask the cluster about your permissions',
      counter: 'reads',
      method: 'POST',
      // As a dry run, so that an audit log shows that a plan wrote nothing.
      path: buildPath([...versionSegments(apiVersion), `${String(body.kind).toLowerCase()}s`], { dryRun: 'All' }),
      content: { type: 'application/json', text: JSON.stringify({ apiVersion, ...body }) },
    });
    return getAt(answer, 'status');
  } catch (error) {
    // Some gateways block these requests.
    if (isApiError(error, 403, 404, 405)) return undefined;
    throw error;
  }
}
