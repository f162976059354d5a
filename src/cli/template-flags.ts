// The flags that only `helm template` has.
import { KeelsonError } from '../core/errors.js';
import type { TemplateOptions } from '../engine/helmfile/template.js';
import { type FlagName, ignoredFlag } from './flags.js';
import type { Invocation } from './invocation.js';

/** What Helm names a release that is given no name, even with `--generate-name`. */
const DEFAULT_NAME = 'release-name';

/** The arguments, with the release's name filled in where only a chart is given. */
export async function releaseAndChart({ args, flags }: Invocation): Promise<string[]> {
  const nameTemplate = flags['name-template'];
  if (args.length === 1) {
    if (!nameTemplate) return [DEFAULT_NAME, ...args];
    return [(await import('../engine/render/name-template.js')).nameFromTemplate(nameTemplate), ...args];
  }
  const stray = firstGiven(flags, ['name-template', 'generate-name']);
  if (!stray) return args;
  throw new KeelsonError('bad-flag', `--${stray} works only with a CHART that is given no name`, {
    hint: `write \`keelson template CHART --${stray}\`, or leave the flag out`,
  });
}

/** Reads Helm's flags, and gives a notice for those that the others leave without effect. */
export function templateOptions({ command, args, flags, terminal }: Invocation): Partial<TemplateOptions> {
  const withServer = flags['dry-run'] === 'server' || flags.validate;
  if (flags.validate && flags['dry-run'] === 'client') {
    throw new KeelsonError('conflicting-flag', '--validate needs the cluster, and --dry-run=client rules it out', {
      hint: 'use --dry-run=server alone',
    });
  }
  const unfit = flags.out !== undefined && firstGiven(flags, ['is-upgrade', 'enable-dns', 'validate']);
  if (unfit || (flags.out !== undefined && withServer)) {
    throw new KeelsonError('conflicting-flag', `--out does not work with --${unfit || 'dry-run=server'}`, {
      hint: 'use --output-dir',
    });
  }
  const notice = (names: FlagName[], reason: string) =>
    terminal.problems(names.filter((name) => flags[name]).map((name) => ignoredFlag(name, reason)));
  if (withServer) notice(['kube-version', 'api-versions'], 'the chart sees what the cluster serves');
  else notice(['take-ownership'], 'owners are checked only with --dry-run=server');
  if (args.length === 0) notice(['release-name'], "in a stack, each release's folder has its name already");
  else if (flags['output-dir'] === undefined) notice(['release-name'], 'it goes with --output-dir');
  return {
    ...(withServer && { kubeVersion: undefined, apiVersions: undefined }),
    asTemplate: command === 'template',
    releaseNameInPath: flags['release-name'],
    isUpgrade: flags['is-upgrade'],
    enableDns: flags['enable-dns'],
    withServer,
    takeOwnership: flags['take-ownership'],
    onInvalidYaml: flags.debug ? (text) => terminal.result(text) : undefined,
  };
}

function firstGiven(flags: Invocation['flags'], names: FlagName[]): FlagName | undefined {
  return names.find((name) => flags[name]);
}
