import { stringifyExactJson } from '../core/data/exact-json.js';
import { type Json, stringAt } from '../core/data/json.js';
import { type KubeObject, type ObjectRef, refOf } from '../core/model/object.js';
import { FIELD_MANAGER } from '../core/model/release.js';
import { unlessAbsent } from './absence.js';
import type { ObjectWriter, WriteOptions } from './client.js';
import { acceptFor, callSettings, type Endpoint, locateObject } from './endpoint.js';
import { buildPath, type QueryParameters } from './paths.js';
import type { ApiRequest } from './requester.js';

const PATCH_TYPES = {
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  json: 'application/json-patch+json',
};

const PROPAGATION = { background: 'Background', foreground: 'Foreground', orphan: 'Orphan' };

type Mode = 'writes' | 'dryRuns';

interface Write extends Pick<ApiRequest, 'method' | 'content' | 'repeatable'> {
  mode: Mode;
  verb: string;
  ref: ObjectRef;
  parameters?: QueryParameters;
}

/** The same requests for real or as dry runs, so that a plan can try exactly what apply will send. */
export function createWriter(endpoint: Endpoint, mode: Mode): ObjectWriter {
  return {
    apply(object, options = {}) {
      const content = { type: 'application/apply-patch+yaml', text: asYaml(object) };
      const request = { method: 'PATCH', content, repeatable: true, parameters: { force: true } };
      return send(endpoint, { ...request, mode, verb: 'apply', ref: refOf(object) }, options);
    },
    patch(ref, { type, body }, options = {}) {
      const content = { type: PATCH_TYPES[type], text: stringifyExactJson(body) };
      return send(
        endpoint,
        { mode, verb: 'update', ref, method: 'PATCH', content, repeatable: type === 'merge' },
        options,
      );
    },
    create(object, options = {}) {
      return send(
        endpoint,
        { mode, verb: 'create', ref: refOf(object), method: 'POST', content: json(object) },
        options,
      );
    },
    async delete(ref, options = {}) {
      const { uid, resourceVersion, cascade = 'background' } = options;
      const content = json({
        apiVersion: 'v1',
        kind: 'DeleteOptions',
        propagationPolicy: PROPAGATION[cascade],
        gracePeriodSeconds: options.gracePeriodSeconds,
        preconditions: { uid, resourceVersion },
        // With a body, the server does not look at the options in the URL.
        dryRun: mode === 'dryRuns' ? ['All'] : undefined,
      });
      const { repeatable = Boolean(uid || resourceVersion) } = options;
      const write = { mode, verb: 'delete', ref, method: 'DELETE', content, repeatable };
      return (await unlessAbsent(endpoint, ref, options, () => send(endpoint, write, options))) !== undefined;
    },
  };
}

export function updateObject(endpoint: Endpoint, object: KubeObject, options: WriteOptions): Promise<KubeObject> {
  const repeatable = stringAt(object, 'metadata', 'resourceVersion') !== undefined;
  const request = { method: 'PUT', content: json(object), repeatable };
  return send(endpoint, { ...request, mode: 'writes', verb: 'update', ref: refOf(object) }, options);
}

async function send(endpoint: Endpoint, write: Write, options: WriteOptions): Promise<KubeObject> {
  const { mode, verb, ref, method, content, repeatable } = write;
  const { collection, title } = await locateObject(endpoint, ref, options);
  const path = buildPath(
    method === 'POST' ? collection : [...collection, ref.name, ...(options.subresource ? [options.subresource] : [])],
    {
      ...write.parameters,
      fieldManager: method === 'DELETE' ? undefined : (options.fieldManager ?? FIELD_MANAGER),
      fieldValidation: options.fieldValidation,
      dryRun: mode === 'dryRuns' ? 'All' : undefined,
    },
  );
  return endpoint.requester.json({
    ...callSettings(endpoint, options),
    subject: `cannot ${verb} ${title}`,
    counter: mode,
    method,
    path,
    accept: acceptFor(options),
    content,
    repeatable,
    about: ref,
  });
}

function json(body: Json): ApiRequest['content'] {
  return { type: 'application/json', text: stringifyExactJson(body) };
}

/** The server reads an apply patch as YAML, which refuses or folds some characters that JSON leaves as they are. */
function asYaml(object: KubeObject): string {
  return stringifyExactJson(object).replace(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
