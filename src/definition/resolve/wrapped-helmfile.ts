import path from 'node:path';
import { KeelsonError } from '../../core/errors.js';
import { formatRelease } from '../../core/model/release.js';
import type { Location } from '../../core/problem.js';
import { loadHelmfile } from '../../helmfile/load.js';
import { helmfileOf } from '../../helmfile/read/project.js';
import { resolveChart } from '../../stack/addresses.js';
import { findHelmfile } from '../../stack/find-stack-file.js';
import type { Release, Source, Stack } from '../../stack/model.js';
import type { ReleaseDeclaration } from '../declarations/brand.js';
import type { HelmfileRelease } from '../declarations/release-options.js';
import { helmfileReleaseSchema, helmfileSchema } from '../schema/schemas.js';
import { validate } from '../schema/validate.js';
import { withFiles } from './chart-files.js';
import { userCodeFailure } from './failure.js';
import { overlaySettings, resolveTransforms } from './release.js';
import type { Scope } from './scope.js';
import { loadLayers, namesValuesFile, plainMap } from './values.js';

type Editor = (release: HelmfileRelease) => unknown;

const NOT_PASSED_ON = {
  // The stack places the releases: passing the context on would move those that name a cluster of their own.
  kubeContext: undefined,
  // It runs after the stack's transforms.
  postRenderer: undefined,
  // Locking a stack does not rewrite the helmfile's lock file, so what gets pinned must be what that file asks for.
  relock: false,
};

/** What a call of `helmfile()` declares; `undefined` where problems were added to the scope. */
export async function loadWrappedHelmfile(declaration: ReleaseDeclaration, scope: Scope): Promise<Stack | undefined> {
  const { declaredAt } = declaration;
  const input = validate(
    helmfileSchema,
    declaration.options,
    { description: 'helmfile()', declaredAt },
    scope.problems,
  );
  if (!input) return undefined;
  const file = input.file === undefined ? findHelmfile(scope.folder) : path.resolve(scope.folder, input.file);
  if (file === undefined) {
    throw new KeelsonError('stack-not-found', `there is no helmfile in ${scope.folder}`, {
      ...declaredAt,
      hint: 'name it, as in helmfile({ file: … })',
    });
  }
  checkContextVariable(scope, declaredAt);
  const values = input.stateValues && plainMap(input.stateValues, 'stateValues');
  const load = (environment: string) => loadHelmfile({ ...scope.options, ...NOT_PASSED_ON, file, environment, values });
  const hasOwnEnvironments = Object.keys(scope.stack.environments ?? {}).length > 0;
  const loaded = await (input.environment || !hasOwnEnvironments
    ? load(input.environment ?? scope.environment)
    : loadForStack(load, scope.environment));

  // A helmfile goes on finding problems while values load.
  const passProblemsOn = () => void scope.problems.push(...loaded.problems.splice(0));
  passProblemsOn();
  const releases = loaded.releases.map((original): Release => {
    const release = input.release ? editRelease(original, input.release, declaredAt, scope) : original;
    const chart = original.source.type === 'chart' ? declaredChart(original.source.chart, scope.folder) : undefined;
    const source = release.source.type === 'chart' ? { declaredAs: chart, ...release.source } : release.source;
    return { ...release, source, loadValues: () => release.loadValues().finally(passProblemsOn) };
  });
  return { ...loaded, releases };
}

/** The variable reaches only the helmfile, whose releases would then part from the rest of the stack. */
function checkContextVariable({ context, options }: Scope, declaredAt: Location): void {
  const { HELMFILE_KUBE_CONTEXT } = process.env;
  if (!HELMFILE_KUBE_CONTEXT || options.kubeContext || (context ?? HELMFILE_KUBE_CONTEXT) === HELMFILE_KUBE_CONTEXT)
    return;
  const message = `HELMFILE_KUBE_CONTEXT is ${HELMFILE_KUBE_CONTEXT}, but the stack's environment goes to ${context}`;
  throw new KeelsonError('conflicting-flag', message, { ...declaredAt, hint: 'unset it, or use --kube-context' });
}

/** A helmfile that knows no environments serves all. One that knows others is never run with the wrong values. */
async function loadForStack(load: (environment: string) => Promise<Stack>, environment: string): Promise<Stack> {
  try {
    return await load(environment);
  } catch (error) {
    if (!(error instanceof KeelsonError) || error.code !== 'no-release-matched') throw error;
    const plain = await load('default').catch(() => undefined);
    const defined = plain && helmfileOf(plain)?.states.flatMap(({ spec }) => Object.keys(spec.environments ?? {}));
    if (plain && defined?.length === 0) return plain;
    throw error;
  }
}

/** A local chart as the stack file would write it. */
function declaredChart(chart: string, folder: string): string {
  if (!path.isAbsolute(chart)) return chart;
  return path
    .relative(folder, chart)
    .replaceAll(path.sep, '/')
    .replace(/^(?!\.\.\/)/, './');
}

function editRelease(release: Release, edit: Editor, declaredAt: Location, scope: Scope): Release {
  const description = `the \`release\` function of helmfile(), for ${formatRelease(release)}`;
  const draft = draftOf(release, scope);
  const before = { chart: draft.chart, version: draft.version };
  let returned: unknown;
  try {
    returned = edit(draft);
  } catch (cause) {
    throw userCodeFailure(cause, `${description}, failed`, declaredAt);
  }
  if (returned === null) return { ...release, enabled: false };
  const edited = validate(helmfileReleaseSchema, returned ?? draft, { description, declaredAt }, scope.problems);
  if (!edited) return release;

  const { name, namespace, context, chart, version, values = [], files = {} } = edited;
  let source: Source = release.source;
  if (source.type !== 'chart' && (chart ?? version) !== undefined) {
    throw new KeelsonError('invalid-stack', `${description}, set a chart or version, but the release is of no chart`, {
      ...declaredAt,
      hint: 'set them only where `release.chart` is present',
    });
  }
  if (source.type === 'chart' && chart !== undefined && chart !== before.chart) {
    source = { ...source, chart: resolveChart(chart, undefined, scope.folder), declaredAs: chart, repo: undefined };
  }
  if (source.type === 'chart' && version !== before.version) source = { ...source, version };
  const owner = { name, namespace, context: context ?? scope.context, declaredAt };
  return {
    ...release,
    name,
    namespace,
    context,
    labels: { ...edited.labels, name, namespace: namespace ?? '' },
    installed: edited.installed ?? release.installed,
    enabled: edited.enabled ?? release.enabled,
    needs: edited.needs ?? release.needs,
    source,
    resolveSource: async (given) =>
      withFiles((await release.resolveSource?.(given)) ?? given, files, declaredAt, scope),
    loadValues: async () => [...(await release.loadValues()), ...(await loadLayers(values, owner, scope))],
    namesValuesFile: (file) => release.namesValuesFile?.(file) || namesValuesFile(values, file),
    transforms: [...release.transforms, ...resolveTransforms(edited.transforms, declaredAt, scope.options.secrets)],
    settings: overlaySettings(release.settings, edited),
  };
}

function draftOf(release: Release, { folder }: Scope): HelmfileRelease {
  const { name, namespace, context, labels, installed, enabled, needs, settings, source } = release;
  return {
    ...structuredClone({ ...settings, name, namespace, context, labels, installed, enabled, needs }),
    ...(source.type === 'chart' && { chart: declaredChart(source.chart, folder), version: source.version }),
    values: [],
    files: {},
    transforms: [],
  };
}
