import type { Problem } from '../core/problem.js';

interface Flag {
  /** `list` may be repeated. `consent` stands alone, or is narrowed with `=`. */
  kind: 'switch' | 'value' | 'list' | 'consent';
  short?: string;
  /** What stands for its value in help. */
  argument?: string;
  /** Absent for a flag that exists only so that helmfile's scripts keep working. */
  help?: string;
  choices?: readonly string[];
  /** Why it changes nothing here, which a notice then says. */
  noEffect?: string;
}

const on = (help?: string, short?: string) => ({ kind: 'switch', help, short }) as const;
const value = (argument: string, help?: string, short?: string) => ({ kind: 'value', argument, help, short }) as const;
const list = (argument: string, help?: string, short?: string) => ({ kind: 'list', argument, help, short }) as const;
const consent = (argument: string, help: string) => ({ kind: 'consent', argument, help }) as const;
const oneOf = <const T extends string>(choices: T[], help?: string) =>
  ({ kind: 'value', argument: choices.join('|'), help, choices }) as const;
const idle = <const K extends Flag['kind']>(kind: K, noEffect: string) => ({ kind, noEffect }) as const;

const NARROWED = 'RELEASE[/KIND/NAME]';
const NO_HELM = 'keelson runs no helm program';
const NO_FILES = 'keelson leaves no temporary files';
const WHOLE_PLAN = 'a plan hides no change; `ignore` rules leave fields alone';

/** Every flag, each with one meaning wherever it is used. */
export const FLAGS = {
  help: on('show help', 'h'),
  quiet: on('print only results, warnings and errors', 'q'),
  color: on('colour the output even where it is no terminal'),
  'no-color': on('never colour the output'),
  debug: on('print the stack trace of an error'),
  'log-level': value('LEVEL'),

  file: value('PATH', 'the stack file; default: keelson.config.ts, else what helmfile would find', 'f'),
  environment: value('NAME', 'the environment', 'e'),
  selector: list('KEY=VALUE,…', 'only the releases with these labels; a second -l adds more', 'l'),
  namespace: value('NAME', 'the namespace of releases that name none; in a helmfile, of all', 'n'),
  'kube-context': value('NAME', 'the kubeconfig context, in place of those that the stack names'),
  kubeconfig: value('PATH', 'the kubeconfig file'),
  stack: value('NAME', 'the name under which the stack tracks the releases it installs'),
  concurrency: value('N', 'how many releases are worked on at once; 0 for no limit; default: 64'),
  'include-needs': on('also select what the selected releases need'),
  'include-transitive-needs': on('also select all that they need, however indirectly'),
  offline: on('fetch nothing; use only the cache'),
  'allow-no-matching-release': on('exit with 0, not 3, when no release matches'),
  'state-values-file': list('PATH', "a file of a helmfile's state values"),
  'state-values-set': list('KEY=VALUE', "set a helmfile's state values"),
  'state-values-set-string': list('KEY=VALUE', 'the same, as strings'),

  values: list('PATH', 'a values file or URL for every selected release; with RELEASE CHART, also -f'),
  set: list('KEY=VALUE', 'set values, as in Helm'),
  'set-string': list('KEY=VALUE', 'set values as strings'),
  'set-json': list('KEY=JSON', 'set values from JSON'),
  'set-file': list('KEY=PATH', 'set values to the content of files'),
  'set-literal': list('KEY=TEXT', 'set a value to exactly this text'),
  renderer: oneOf(['builtin', 'helm'], 'what renders charts; default: builtin'),
  strict: on('make an unused value an error'),
  'skip-crds': on("leave the chart's crds/ alone"),
  'no-hooks': on('leave out chart hooks'),
  'skip-schema-validation': on("do not check values against the chart's schema"),
  'post-renderer': value('PROGRAM', 'pipe the rendered objects through a program'),
  'post-renderer-args': list('ARGUMENT', 'an argument for that program'),

  version: value('RANGE', 'the version of CHART; default: the newest'),
  repo: value('URL', 'the repository that CHART is in'),
  devel: on('let the newest version be a pre-release'),
  username: value('NAME', 'for the repository or registry'),
  password: value('TEXT', 'for the repository or registry'),
  'ca-file': value('PATH', "the authority of the repository's certificate"),
  'plain-http': on('reach the registry without TLS'),
  'insecure-skip-tls-verify': on("do not check the repository's certificate"),

  output: value('FORMAT', 'text or json; for a plan also markdown or html; default: text', 'o'),
  context: value('N', 'unchanged lines around a change in a long text; default: 3'),
  full: on('show new objects and long lines whole, and fold nothing'),
  'suppress-diff': on('show which releases change, without their objects'),
  'show-secrets': on('do not mask secrets'),
  'detailed-exitcode': on('exit with 2 when there are changes'),

  drift: oneOf(['revert', 'keep-added'], 'what becomes of fields that were added by hand'),
  'verify-all': on('dry-run even the objects that already match'),
  'reuse-values': on('lay the values over those of the last revision'),
  'reset-values': on(),
  recover: on('take over a pending revision that Helm left, however young'),
  prune: consent('RELEASE', 'uninstall releases that the stack no longer declares'),
  'allow-replace': consent(NARROWED, 'recreate objects whose immutable fields change'),
  'allow-data-loss': consent(NARROWED, 'delete or replace objects that hold data'),
  'take-ownership': consent(NARROWED, 'adopt objects that exist already, and releases that another stack claims'),
  regenerate: consent(NARROWED, 'generate passwords and certificates anew'),

  yes: on('do not ask', 'y'),
  interactive: on('ask, even with no terminal', 'i'),
  plan: value('FILE', 'refuse unless the changes are those of this saved JSON plan'),
  wait: on('wait until objects are ready, or on uninstall gone'),
  'wait-for-jobs': on('also wait for Jobs to complete'),
  'fail-after': value(
    'DURATION',
    'end a wait early once an object has been in trouble this long; 0: never; default: 30s',
  ),
  timeout: value('DURATION', 'for each hook and for waiting, as 90 or 5m; default: 5m'),
  atomic: on('wait, and undo a release that fails'),
  'cleanup-on-fail': on('delete the objects that a failed upgrade created'),
  'create-namespace': on(),
  'history-max': value('N', 'revisions to keep; 0 keeps all; default: 10'),
  cascade: oneOf(['background', 'foreground', 'orphan'], 'what happens to the dependents of deleted objects'),
  description: value('TEXT', "the revision's description"),
  'hide-notes': on("do not print the charts' notes"),

  out: value('DIR', 'write one file for each object'),
  'kube-version': value('VERSION', 'the Kubernetes version that charts see'),
  'api-versions': list('GROUP/VERSION', 'an API version that charts see', 'a'),
  'include-crds': on("include the chart's crds/"),
  'skip-tests': on("leave out the chart's tests"),
  'show-only': list('TEMPLATE', 'only what this template renders', 's'),
  'output-dir': value('DIR', 'write one file for each template, as helmfile does'),
  'output-dir-template': value('TEMPLATE', "each release's folder, as in helmfile"),
  'output-file-template': value('TEMPLATE', "each release's file, as in helmfile"),
  'embed-values': on('put the content of values files in place of their names'),
  explain: on('say which file and line set each value'),
  logs: on('print what the test pods printed'),
  'from-cluster': on('also type the CRDs that are in the cluster'),
  dir: value('DIR', "where the sandbox keeps its state; default: in keelson's cache"),
  audit: on('keep an audit log'),

  // helmfile's flags with a meaning here, or whose outcome is ours anyway.
  chart: value('CHART', undefined, 'c'),
  args: list('FLAGS'),
  'diff-args': list('FLAGS'),
  'sync-args': list('FLAGS'),
  'kustomize-binary': value('PATH', undefined, 'k'),
  'oci-plain-http': on(),
  'enforce-needs-are-installed': on(),
  'sync-release-labels': on(),
  'track-mode': value('MODE'),
  'track-timeout': value('SECONDS'),
  deleteWait: on(),
  deleteTimeout: value('SECONDS'),
  'skip-charts': on(),
  'skip-needs': on(),
  'skip-deps': on(),
  'skip-refresh': on(),
  'skip-repos': on(),
  'suppress-secrets': on(),
  'sequential-helmfiles': on(),

  // helmfile's flags that make no sense here.
  'helm-binary': { ...idle('value', NO_HELM), short: 'b' },
  'disable-force-update': idle('switch', NO_HELM),
  'enable-live-output': idle('switch', NO_HELM),
  'enforce-plugin-verification': idle('switch', NO_HELM),
  'strip-args-values-on-exit-error': idle('switch', NO_HELM),
  'skip-cleanup': idle('switch', NO_FILES),
  'keep-temp-dir': idle('switch', NO_FILES),
  suppress: idle('list', WHOLE_PLAN),
  'suppress-output-line-regex': idle('list', WHOLE_PLAN),
  'strip-trailing-cr': idle('switch', WHOLE_PLAN),
  'skip-diff-on-install': idle('switch', 'a new object takes one line of the plan'),
  'include-tests': idle('switch', 'a plan lists only the hooks that will run'),
  validate: idle('switch', 'every plan is checked by the cluster, and rendering uses none'),
  'track-logs': idle('switch', 'logs are shown when a pod fails'),
  'track-fail-on-error': idle('switch', 'a failure while waiting always fails the release'),
  cleanup: idle('switch', "test objects are deleted as their hook's delete policy says"),
} as const satisfies Record<string, Flag>;

export type FlagName = keyof typeof FLAGS;

type ValueOf<F> = F extends { choices: readonly (infer Choice)[] }
  ? Choice
  : F extends { kind: 'switch' }
    ? boolean
    : F extends { kind: 'value' }
      ? string
      : F extends { kind: 'list' }
        ? string[]
        : boolean | string[];

/** The flags that were given. */
export type Flags = { -readonly [Name in FlagName]?: ValueOf<(typeof FLAGS)[Name]> };

export function flagNamed(name: FlagName): Flag {
  return FLAGS[name];
}

export function ignoredFlag(flag: FlagName, reason: string): Problem {
  return { severity: 'notice', code: 'ignored-flag', message: `--${flag} has no effect: ${reason}` };
}
