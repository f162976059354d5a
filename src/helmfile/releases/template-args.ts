import { KeelsonError } from '../../core/errors.js';
import { type HelmFlags, readHelmFlags } from '../format/helm-flags.js';
import type { LoadContext } from '../read/context.js';
import type { State } from '../read/environment.js';
import type { HelmfileDeclaration } from '../read/project.js';

const DRY_RUN = /^--dry-run(=(server|client|true))?$/;
const IS_UPGRADE = /^--is-upgrade(=true)?$/;
const RENDER_SETTINGS = ['skipHooks', 'skipCRDs', 'skipSchemaValidation'];

/** `--template-args`, or else `helmDefaults.templateArgs`: flags for `helm template`. */
function templateArgsOf({ spec }: State, { options }: LoadContext): string[] {
  const given = options.templateArgs?.some(Boolean) ? options.templateArgs : (spec.helmDefaults?.templateArgs ?? []);
  return given.flatMap((argument) => argument.split(/\s+/)).filter(Boolean);
}

export function asksForServer({ state }: HelmfileDeclaration, context: LoadContext): boolean {
  return Boolean(context.options.isForTemplate) && templateArgsOf(state, context).includes('--dry-run=server');
}

export function asksForUpgrade({ state }: HelmfileDeclaration, context: LoadContext): boolean {
  return Boolean(context.options.isForTemplate) && templateArgsOf(state, context).some((one) => IS_UPGRADE.test(one));
}

/** Leaves out the flags that `template` reads by itself. An apply cannot follow `--is-upgrade`, so there it stays. */
function withoutModes(args: string[], { options }: LoadContext): string[] {
  return args.filter((argument) => !DRY_RUN.test(argument) && !(options.isForTemplate && IS_UPGRADE.test(argument)));
}

/**
 * helmfile keeps `templateArgs` from `helm upgrade`. But it first runs `helm template` for a release whose chart it
 * changes, so there they also shape what is applied.
 */
function usesTemplateArgs({ spec }: HelmfileDeclaration, { options }: LoadContext): boolean {
  const changes = [spec.jsonPatches, spec.strategicMergePatches, spec.transformers, spec.dependencies];
  return Boolean(options.isForTemplate || spec.forceNamespace) || changes.some((given) => given?.length);
}

/** The flags for Helm that hold for a release: those of its state file, over `templateArgs` where these are used. */
export function helmFlagsOf(declared: HelmfileDeclaration, context: LoadContext): HelmFlags {
  const { spec, helmFlags } = declared.state;
  const args = withoutModes(templateArgsOf(declared.state, context), context);
  if (args.length === 0 || !usesTemplateArgs(declared, context)) return helmFlags;
  const flags = readHelmFlags([...args, ...(spec.helmDefaults?.syncArgs ?? []), ...(spec.helmDefaults?.args ?? [])]);
  // `helm template` also takes flags such as --force, and does nothing with them.
  const settings = Object.entries(flags.settings).filter(([key]) => RENDER_SETTINGS.includes(key));
  return { ...flags, settings: { ...Object.fromEntries(settings), ...helmFlags.settings } };
}

/** Refuses the flags in `templateArgs` that keelson cannot follow, and gives a notice where they do nothing. */
export function checkTemplateArgs(declared: HelmfileDeclaration, context: LoadContext): void {
  const args = templateArgsOf(declared.state, context);
  if (args.length === 0) return;
  const isFlag = context.options.templateArgs?.some(Boolean);
  const name = isFlag ? '--template-args' : 'templateArgs';
  const location = isFlag ? {} : declared.state.spec.helmDefaults?.place.at('templateArgs').location;
  const notice = (message: string) =>
    context.report({ severity: 'notice', code: isFlag ? 'ignored-flag' : 'ignored-key', message, ...location });

  if (withoutModes(args, context).length === 0) return;
  if (!usesTemplateArgs(declared, context)) {
    notice(`${name} is used only by \`template\`, and for releases with patches, transformers or dependencies`);
    return;
  }
  const flags = readHelmFlags(withoutModes(args, context));
  for (const flag of flags.ignored) notice(`${flag} in ${name} has no effect`);
  const refused = [...flags.refused, ...(flags.kubeContext === undefined ? [] : ['--kube-context'])];
  if (refused.length === 0) return;
  const message = `${name} holds ${refused.join(', ')}, which keelson cannot pass on`;
  const hint = 'remove it, or use the key or the flag of keelson that does the same';
  throw new KeelsonError(isFlag ? 'unsupported-flag' : 'unsupported', message, { ...location, hint });
}
