import { KeelsonError } from '../core/errors.js';
import type { Kubeconfig } from './access.js';

export interface ImpersonationOptions {
  as?: string;
  asGroups?: readonly string[];
}

/** Follows `--as` and `--as-group`. As in kubectl, each replaces only its own field of the kubeconfig's user. */
export function withImpersonation(kubeconfig: Kubeconfig, { as, asGroups = [] }: ImpersonationOptions): Kubeconfig {
  if (!as && asGroups.length === 0) return kubeconfig;
  return {
    ...kubeconfig,
    resolve(context) {
      const access = kubeconfig.resolve(context);
      const own = access.user.impersonate;
      const user = as || own?.user;
      if (!user) {
        throw new KeelsonError('bad-flag', 'groups can be impersonated only together with a user', {
          hint: 'name the user with --as or HELM_KUBEASUSER',
        });
      }
      const groups = asGroups.length > 0 ? [...asGroups] : (own?.groups ?? []);
      return { ...access, user: { ...access.user, impersonate: { extra: {}, ...own, user, groups } } };
    },
  };
}
