import { KeelsonError } from '../../core/errors.js';
import type { ReleaseSettings } from '../../core/model/settings.js';
import type { Fetcher } from '../../fetch/types.js';
import { readHelmFlags } from '../../helmfile/format/helm-flags.js';
import { declarationOf, helmfileOf } from '../../helmfile/read/project.js';
import { fetchFlagLayers, SET_FLAGS } from '../../stack/flag-values.js';
import type { Release, Stack, Transform, ValueLayer } from '../../stack/model.js';
import type { LoadOptions } from '../runtime/options.js';

interface Overrides {
  layers: ValueLayer[];
  settings: Partial<ReleaseSettings>;
  transforms: Transform[];
}

/** Lays what the caller asked for on top of what the stack declares. */
export async function applyOverrides(
  stack: Stack,
  options: LoadOptions,
  { cwd, fetcher }: { cwd: string; fetcher: Fetcher },
): Promise<void> {
  const helmfile = helmfileOf(stack);
  noticeDiffFlags(stack, options.helmfile?.diffArgs ?? []);
  const passedOn = await readPassedOnFlags(stack, options.helmfile?.args ?? [], { cwd, fetcher });
  const overrides: Overrides = {
    layers: [...(await fetchFlagLayers({ ...options, cwd }, fetcher)), ...passedOn.layers],
    settings: { ...passedOn.settings, ...withoutUndefined(options.settings ?? {}) },
    // A helmfile chooses among its post-renderers while it loads.
    transforms: helmfile ? [] : await postRenderers(options, cwd),
  };
  if (options.stackName !== undefined) stack.name = options.stackName;
  for (const release of stack.releases) {
    override(release, overrides);
    if (helmfile) rankAsHelmfile(release, declarationOf(helmfile, release).spec);
    if (options.helmfile?.syncReleaseLabels) recordLabels(release);
    if (options.helmfile?.ociPlainHttp) usePlainHttp(release);
  }
}

function override(release: Release, { layers, settings, transforms }: Overrides): void {
  const { loadValues } = release;
  release.loadValues = async () => [...(await loadValues.call(release)), ...layers];
  release.settings = { ...release.settings, ...settings };
  release.transforms = [...release.transforms, ...transforms];
}

/** To helmfile a release's `set` is one more flag for Helm, so it beats `--values`; and its `cascade` beats the flag. */
function rankAsHelmfile(release: Release, { cascade }: Partial<Pick<ReleaseSettings, 'cascade'>>): void {
  const { loadValues } = release;
  const rankOf = (layer: ValueLayer) => (layer.type === 'set' ? SET_FLAGS.indexOf(layer.flag) : -1);
  release.loadValues = async () => (await loadValues.call(release)).toSorted((a, b) => rankOf(a) - rankOf(b));
  release.settings.cascade = cascade ?? release.settings.cascade;
}

/** helmfile gives these to helm-diff alone. A plan shows what apply does, so it has no arguments of its own. */
function noticeDiffFlags(stack: Stack, args: string[]): void {
  if (args.every((given) => given.trim() === '')) return;
  const { sets, valuesFiles } = readHelmFlags(args);
  if (sets.length > 0 || valuesFiles.length > 0) {
    throw new KeelsonError('unsupported-flag', '--diff-args holds values, but a plan shows only what apply would do', {
      hint: 'give them with --set or --values',
    });
  }
  const message = '--diff-args has no effect: a plan shows what apply does';
  stack.problems.push({ severity: 'notice', code: 'ignored-flag', message });
}

function withoutUndefined<T extends object>(object: T): Partial<T> {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as Partial<T>;
}

async function postRenderers({ postRenderer, signal }: LoadOptions, cwd: string): Promise<Transform[]> {
  if (!postRenderer) return [];
  const { postRendererTransform } = await import('../../helmfile/releases/post-renderer.js');
  return [postRendererTransform({ command: postRenderer.command, args: postRenderer.args ?? [], cwd, signal })];
}

/** Reads the Helm flags that helmfile's `--args` would have passed on. */
async function readPassedOnFlags(
  stack: Stack,
  args: string[],
  { cwd, fetcher }: { cwd: string; fetcher: Fetcher },
): Promise<Pick<Overrides, 'layers' | 'settings'>> {
  if (args.length === 0) return { layers: [], settings: {} };
  const flags = readHelmFlags(args);
  const refused = [...flags.refused, ...(flags.kubeContext === undefined ? [] : ['--kube-context'])];
  if (refused.length > 0) {
    throw new KeelsonError('unsupported-flag', `--args holds ${refused.join(', ')}, which keelson cannot pass on`, {
      hint: 'remove it, or use the keelson flag that does the same',
    });
  }
  for (const flag of flags.ignored) {
    stack.problems.push({ severity: 'notice', code: 'ignored-flag', message: `${flag} in --args has no effect here` });
  }
  for (const { source } of stack.releases) {
    if (source.type !== 'chart') continue;
    source.kubeVersion = flags.kubeVersion ?? source.kubeVersion;
    source.apiVersions = [...(source.apiVersions ?? []), ...flags.apiVersions];
  }
  const files = await fetchFlagLayers({ values: flags.valuesFiles, cwd }, fetcher);
  const sets = flags.sets.map((set): ValueLayer => ({ type: 'set', ...set, cwd, origin: { file: '--args' } }));
  return { layers: [...files, ...sets], settings: flags.settings };
}

function recordLabels(release: Release): void {
  // `name` is one of Helm's own labels on a record.
  const { name: _name, ...labels } = release.labels;
  release.settings.recordLabels = { ...release.settings.recordLabels, ...labels };
}

function usePlainHttp({ source }: Release): void {
  if (source.type !== 'chart') return;
  const own = source.chart.startsWith('oci://') ? [{ url: source.chart }] : [];
  source.repositories = [...(source.repositories ?? []), ...own].map((known) => ({ ...known, plainHttp: true }));
}
