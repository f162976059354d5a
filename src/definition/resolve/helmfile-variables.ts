// helmfile's variables stand for flags, but only a helmfile reads them. A stack that wraps one must agree with them,
// or a part of the run would go where the user did not send it.
import { KeelsonError } from '../../core/errors.js';
import type { Location } from '../../core/problem.js';
import type { LoadOptions, Release } from '../../stack/model.js';
import type { Scope } from './scope.js';

const VARIABLES = {
  environment: { name: 'HELMFILE_ENVIRONMENT', flag: '-e' },
  namespace: { name: 'HELMFILE_NAMESPACE', flag: '-n' },
  kubeContext: { name: 'HELMFILE_KUBE_CONTEXT', flag: '--kube-context' },
};

export function checkVariablesAgainstEnvironment({ environment, context, options }: Scope, at: Location): void {
  requireAgreement(
    'environment',
    { actual: environment, fact: `the stack's environment is ${environment}`, at },
    options,
  );
  if (context === undefined) return;
  requireAgreement('kubeContext', { actual: context, fact: `the stack's environment goes to ${context}`, at }, options);
}

export function checkVariablesAgainstReleases(releases: Release[], options: LoadOptions): void {
  for (const { name, namespace, context, fromHelmfile, enabled, declaredAt: at } of releases) {
    if (!enabled) continue;
    const fact = `it does not reach the release ${name}, which the stack file places`;
    // A namespace that the stack file names wins over -n too.
    if (!fromHelmfile && namespace === undefined)
      requireAgreement('namespace', { actual: namespace, fact, at }, options);
    requireAgreement('kubeContext', { actual: context, fact, at }, options);
  }
}

function requireAgreement(
  option: keyof typeof VARIABLES,
  { actual, fact, at }: { actual: string | undefined; fact: string; at: Location | undefined },
  options: LoadOptions,
): void {
  const { name, flag } = VARIABLES[option];
  const value = process.env[name];
  if (!value || options[option] || value === actual) return;
  const hint = `unset it, or use ${flag}`;
  throw new KeelsonError('conflicting-flag', `${name} is ${value}, but ${fact}`, { ...at, hint });
}
