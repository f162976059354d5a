import type { IgnoreRule, ReleaseSettings } from '../../core/model/settings.js';
import type { SilenceRule } from '../../core/model/silence.js';
import type { Repository } from '../../fetch/types.js';
import type { ReleaseDeclaration } from './brand.js';
import type { Transforms } from './release-options.js';

export interface EnvironmentOptions {
  /** The kubeconfig context, or several, which are applied in order. Default: the current context. */
  context?: string | readonly string[];
  /** Passed to the `releases` function, which sees its exact type. Default: an empty map. */
  config?: object;
}

/** Lists may nest, and `false` is skipped. */
export type Releases = readonly (ReleaseDeclaration | Releases | false)[];

/** What `releases` is called with. Testing `environment` narrows `config` to that environment's. */
export type StackContext<Environments = Record<string, EnvironmentOptions>> = {
  [Name in keyof Environments & string]: {
    environment: Name;
    context: Environments[Name] extends { context: string | readonly string[] } ? string : string | undefined;
    config: Environments[Name] extends { config: infer Config } ? Config : Record<never, never>;
  };
}[keyof Environments & string];

type WithoutTypos<Environments> = {
  [Name in keyof Environments]: Record<Exclude<keyof Environments[Name], keyof EnvironmentOptions>, never>;
};

export interface StackOptions<Environments = Record<string, EnvironmentOptions>> {
  /** Lets keelson find the releases that the stack no longer declares. Default: none, and so no pruning. */
  name?: string;
  /** With more than one, `-e` must choose. Default: one named `default`, on the current context. */
  environments?: Environments & NoInfer<WithoutTypos<Environments>>;
  /** Settings for the releases that do not give their own; those of a helmfile keep theirs. Default: none. */
  defaults?: Partial<ReleaseSettings>;
  /** Chart repositories and registries, found by name (`name/chart`) or by URL. Default: those that Helm knows. */
  repositories?: readonly Repository[];
  /** Fields that keelson does not manage in any release, in addition to each release's own rules. Default: none. */
  ignore?: readonly IgnoreRule[];
  /** Warnings and notices that you know about and do not want to see. Default: none. */
  silence?: readonly SilenceRule[];
  /** Run over every release, after its own transforms. Default: none. */
  transforms?: Transforms;
  /** A list, or a function that is called once for each cluster of the environment. */
  releases: Releases | ((context: StackContext<Environments>) => Releases | Promise<Releases>);
}
