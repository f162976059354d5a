import { getAt, type Json, objectAt, objectsAt } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import { parseHelmfileYaml } from '../../yaml/index.js';
import { checkKeyOrder, cutIntoParts } from '../format/parts.js';
import type { LoadContext } from './context.js';

/**
 * An action that only prints a string. A state file uses it to leave a template for when the release's keys are
 * rendered.
 */
const ESCAPE = /\{\{-?\s*(`[^`]*`|"[^"]*")\s*-?\}\}/g;
const USES_RELEASE = /^[^#\n]*\{\{[^`"}\n]*\.Release\b/m;

/**
 * Decides whether a state file is a template. Before version 1, helmfile rendered every state file. keelson renders a
 * plain `.yaml` file only if it makes no sense otherwise, so a file that helmfile 1 accepts keeps its meaning.
 */
export function dialectOf(text: string, file: string, context: LoadContext): 'plain' | 'template' | 'old-template' {
  const misplaced = checkKeyOrder(text, file);
  const isTemplate = file.endsWith('.gotmpl') || process.env.HELMFILE_RENDER_YAML === 'true';
  if (isTemplate || !text.includes('{{')) {
    if (misplaced) throw misplaced;
    return isTemplate ? 'template' : 'plain';
  }

  const documents = tryParse(text, file);
  const failure = documents instanceof KeelsonError ? documents : misplaced;
  // `.Release` exists only when a release's keys are rendered. A file that uses it unescaped was never a template as a
  // whole.
  const isNew = USES_RELEASE.test(text.replace(ESCAPE, ''));
  if (failure && isNew) throw failure;
  if (!failure && (isNew || !(Array.isArray(documents) && documents.some(hasUnrenderedAction)))) return 'plain';

  context.report({
    severity: 'notice',
    code: 'old-helmfile',
    message: 'state files that do not end in .gotmpl are read as templates, as helmfile did before version 1',
    hint: 'for helmfile 1, end their names in .gotmpl and put a --- line after environments and bases',
    file,
  });
  return 'old-template';
}

function tryParse(text: string, file: string): Json[] | KeelsonError {
  try {
    return cutIntoParts(text).flatMap((part) => parseHelmfileYaml(part, { file }));
  } catch (error) {
    if (error instanceof KeelsonError) return error;
    throw error;
  }
}

/** Whether a path, an address or a name holds a template action that helmfile 1 would never render. */
function hasUnrenderedAction(state: Json): boolean {
  const environments = Object.values(objectAt(state, 'environments') ?? {});
  const texts = [
    ...['bases', 'values', 'helmfiles', 'namespace', 'kubeContext'].map((key) => getAt(state, key)),
    ...environments.flatMap((environment) =>
      ['values', 'secrets', 'kubeContext'].map((key) => getAt(environment, key)),
    ),
    ...objectsAt(state, 'helmfiles').map(({ path }) => path),
    ...objectsAt(state, 'repositories').flatMap(({ url, username }) => [url, username]),
    getAt(state, 'helmDefaults', 'kubeContext'),
  ];
  return texts.flat().some((text) => typeof text === 'string' && text.includes('{{'));
}
