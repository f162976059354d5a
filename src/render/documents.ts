import { getOwn, isJsonObject, type Json, type JsonObject, objectAt } from '../core/data/json.js';
import { KeelsonError } from '../core/errors.js';
import type { KubeObject } from '../core/model/object.js';
import type { ChartHook, HookDeletePolicy, HookEvent, RenderedRelease } from '../core/model/release.js';
import type { Problem } from '../core/problem.js';
import { asGoString, parseYaml, toHelmfileYaml } from '../yaml/index.js';
import { parseObjects, readableObjects } from '../yaml/manifest.js';

/** One YAML document of a release. */
export interface Document {
  /** The template it came from, as in `web/templates/service.yaml`. */
  source: string;
  text: string;
  kind: string;
  objects: KubeObject[];
  hook?: ChartHook;
  /** Helm leaves out a hook of an event that it does not know. */
  dropped?: boolean;
  problem?: Problem;
}

const HOOK_EVENTS: HookEvent[] = [
  'pre-install',
  'post-install',
  'pre-upgrade',
  'post-upgrade',
  'pre-rollback',
  'post-rollback',
  'pre-delete',
  'post-delete',
  'test',
];

const DEBUG_HINT = '`keelson template --debug` prints the text';

export function formatDocument({ source, text }: Pick<Document, 'source' | 'text'>): string {
  return `---\n# Source: ${source}\n${text}\n`;
}

export function writeDocument(source: string, object: KubeObject): Document {
  return parseDocument(source, toHelmfileYaml(object, { keepOrder: true }));
}

/**
 * Throws where `helm template` would fail. A fault that only an install would find becomes the document's `problem`.
 */
export function parseDocument(source: string, text: string): Document {
  const { objects, problem } = readObjects(source, text);
  const head = objects.length === 1 && !/^(items\b|["'{])/m.test(text) ? objects[0] : readHead(source, text);
  const { kind, name, annotations } = checkHead(head, source);
  const listed = (key: string) =>
    asGoString(getOwn(annotations, key))
      ?.split(',')
      .map((word) => word.trim().toLowerCase()) ?? [];
  if (!Object.hasOwn(annotations, 'helm.sh/hook')) return { source, text, kind, objects, problem };

  const named = listed('helm.sh/hook').map((event) => (event === 'test-success' ? 'test' : event));
  const events = named.flatMap((event) => HOOK_EVENTS.filter((known) => known === event));
  if (events.length < named.length) {
    const message = `${kind} ${name} is left out, as Helm does: its hook "${named.join(',')}" is unknown`;
    const hint = `use ${HOOK_EVENTS.join(', ')}`;
    const warning: Problem = { severity: 'warning', code: 'unknown-hook', message, hint, file: source };
    return { source, text, kind, objects: [], dropped: true, problem: warning };
  }
  const weight = asGoString(annotations['helm.sh/hook-weight']) ?? '';
  // Unknown policies are kept, as in Helm's records: any policy at all switches the default one off.
  const policies = <T extends HookDeletePolicy>(key: string) => (key in annotations ? listed(key) : []) as T[];
  const hook: ChartHook = {
    name,
    kind,
    path: source,
    manifest: text,
    events,
    weight: /^[+-]?\d+$/.test(weight) ? Number(weight) : 0,
    deletePolicies: policies('helm.sh/hook-delete-policy'),
    outputLogPolicies: policies('helm.sh/hook-output-log-policy'),
  };
  // A broken hook does no harm until it runs, and a test hook may never run. So this is only a warning.
  return { source, text, kind, objects, hook, problem: problem && { ...problem, severity: 'warning' } };
}

export function readObjects(source: string, text: string): { objects: KubeObject[]; problem?: Problem } {
  try {
    // The manifest adds a line break to each document. If the document ends in a `|+` block, it becomes part of that.
    return { objects: parseObjects(`${text}\n`) };
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    const { code, message, hint } = error;
    return { objects: [], problem: { severity: 'error', code, message, hint, file: source } };
  }
}

function readHead(source: string, text: string): Json {
  try {
    return parseYaml(text);
  } catch (cause) {
    if (!(cause instanceof KeelsonError)) throw cause;
    // The line is not quoted, since it may hold a secret that nothing has reported yet.
    const key = /^\s*(?:- )?([\w./-]{1,63}):/.exec(text.split('\n')[(cause.line ?? 0) - 1] ?? '')?.[1];
    const where = cause.line ? ` at line ${cause.line} of a document${key ? ` (key "${key}")` : ''}` : '';
    throw new KeelsonError('invalid-manifest', `the template renders invalid YAML${where}: ${cause.message}`, {
      file: source,
      hint: `check the indentation and quoting there, and the type of the value that fills it; ${DEBUG_HINT}`,
      cause,
    });
  }
}

function checkHead(head: Json | undefined, file: string): { kind: string; name: string; annotations: JsonObject } {
  const refuse = (what: string, expected: string): never => {
    throw new KeelsonError('invalid-manifest', `the template renders a document in which ${what} is not ${expected}`, {
      file,
      hint: `check the indentation there, and the type of the value that fills it; ${DEBUG_HINT}`,
    });
  };
  const map = (value: Json | undefined, what: string) => {
    const given = value ?? {};
    return isJsonObject(given) ? given : refuse(what, 'a map');
  };
  const text = (value: Json | undefined, what: string) => asGoString(value) ?? refuse(what, 'a string');
  const { apiVersion, kind, metadata } = map(head, 'the top level');
  const { name, annotations } = map(metadata, 'metadata');
  text(apiVersion, 'apiVersion');
  for (const [key, value] of Object.entries(map(annotations, 'metadata.annotations'))) {
    text(value, `the annotation ${key}`);
  }
  return {
    kind: text(kind, 'kind'),
    name: text(name, 'metadata.name'),
    annotations: objectAt(metadata, 'annotations') ?? {},
  };
}

/** The objects of a release's manifest, then those of its hooks. */
export function objectsWithHooks({ objects, hooks }: Pick<RenderedRelease, 'objects' | 'hooks'>): KubeObject[] {
  return [...objects, ...hooks.flatMap(({ manifest }) => readableObjects(manifest))];
}
