import path from 'node:path';
import { KeelsonError } from '../core/errors.js';
import { withoutBlocking } from '../core/system/without-blocking.js';
import { listChoices } from '../core/text/suggest.js';
import type { Stack } from '../stack/model.js';
import { type HelmfileLoadOptions, LoadContext } from './read/context.js';
import type { State } from './read/environment.js';
import type { HelmfileDeclaration, HelmfileProject } from './read/project.js';
import type { SkippedState } from './read/state.js';
import { noticeIgnoredKeys } from './read/support.js';
import { visitStates } from './read/visit.js';
import { declareReleases } from './releases/declare.js';
import { hooksOf } from './releases/hooks.js';
import { toRelease } from './releases/release.js';
import { repositoriesOf } from './releases/repositories.js';

/** Loads a helmfile project for one environment. `file` is a state file, or a folder of them. */
export async function loadHelmfile(options: HelmfileLoadOptions): Promise<Stack> {
  if (process.env.HELMFILE_GO_YAML_V3 === 'false') {
    throw new KeelsonError('unsupported', 'keelson does not support HELMFILE_GO_YAML_V3=false', {
      hint: 'write yes and no as true and false in state values, and unset it',
    });
  }
  const context = new LoadContext(options);
  const { states, skipped } = await visitStates(context);
  const declared = await withoutBlocking(() => declareReleases(states, context));
  if (declared.releases.length === 0 && skipped.length > 0) throw unknownEnvironment(skipped, context);
  for (const state of skipped) noticeSkipped(state, context);
  for (const state of states) checkState(state, context);

  noticeUnusedRendererArgs(declared.releases, context);

  const file = path.resolve(options.cwd, options.file);
  const hooks = states.flatMap((state) => hooksOf(state, undefined, context));
  const project: HelmfileProject = { file, hooks, states, ...declared, context, texts: [...context.valuesTexts] };
  const repositories = states.map((state) => repositoriesOf(state, options.secrets));
  const everyRepository = repositories.toReversed().flat();
  const surroundings = new Map(
    states.map((state, stage) => [
      state,
      { stage, repositories: [...new Set([...(repositories[stage] ?? []), ...everyRepository])] },
    ]),
  );
  const releases = await withoutBlocking(() =>
    project.releases.flatMap((release, index) => {
      const around = surroundings.get(release.state);
      return around ? toRelease(release, { ...around, index }, project) : [];
    }),
  );

  const contexts = states.map(
    ({ spec }) =>
      spec.kubeContext || spec.helmDefaults?.kubeContext || spec.environments?.[context.environment]?.kubeContext,
  );
  return {
    environment: context.environment,
    hasOtherEnvironments:
      context.environment !== 'default' ||
      states.some(({ spec }) => Object.keys(spec.environments ?? {}).some((name) => name !== 'default')),
    file,
    releases,
    contexts: [...new Set(contexts.flatMap((name) => name || []))],
    helmfiles: [project],
    whyIncomplete: async () => context.incomplete,
    problems: context.problems,
  };
}

function checkState(state: State, context: LoadContext): void {
  const { helmDefaults, repositories = [] } = state.spec;
  for (const spec of [state.spec, ...repositories]) noticeIgnoredKeys(spec, context);
  context.options.secrets.add(state.spec.llm?.apiKey);
  if (!helmDefaults) return;
  noticeIgnoredKeys(helmDefaults, context);

  const { ignored, refused } = state.helmFlags;
  const place = helmDefaults.place.at(helmDefaults.args ? 'args' : 'syncArgs');
  if (refused.length > 0) {
    const message = `keelson does not support ${refused.join(', ')} among the arguments for Helm`;
    throw place.error('unsupported', message, 'use the key of helmDefaults or the flag of keelson that does the same');
  }
  for (const flag of ignored) {
    context.report({
      severity: 'notice',
      code: 'ignored-key',
      message: `Helm's ${flag} has no effect`,
      ...place.location,
    });
  }
}

function noticeUnusedRendererArgs(releases: HelmfileDeclaration[], context: LoadContext): void {
  if (!context.options.postRendererArgs?.length) return;
  if (releases.some(({ spec, state }) => spec.postRenderer || state.spec.helmDefaults?.postRenderer)) return;
  const message = `--post-renderer-args has no effect: no release of ${context.options.file} has a post-renderer`;
  context.report({ severity: 'notice', code: 'ignored-flag', message });
}

function unknownEnvironment(skipped: SkippedState[], { environment }: LoadContext): KeelsonError {
  const known = new Map(skipped.flatMap(({ environments }) => Object.entries(environments)));
  const [first] = known.values();
  return new KeelsonError('no-release-matched', `the environment "${environment}" is not defined`, {
    ...(first?.place.location ?? { file: skipped[0]?.file }),
    hint: known.size > 0 ? listChoices([...known.keys()]) : 'define it under environments, or leave out -e',
  });
}

function noticeSkipped({ file }: SkippedState, context: LoadContext): void {
  const message = `${file} is skipped, since it does not define the environment "${context.environment}"`;
  context.incomplete.push(message);
  context.report({ severity: 'notice', code: 'helmfile-skipped', message, file });
}
