import { KeelsonError } from '../../core/errors.js';
import type { Container } from '../../generated/kubernetes.js';
import { callback, mapOf, optional, text } from '../definition/basic-schemas.js';
import { closedMap } from '../definition/validate.js';
import type { Transform } from '../model.js';
import { type ContainerTarget, containerMixin } from './containers.js';
import type { Mixin } from './targeted.js';

export interface ImageChange {
  /** The registry and repository. Default: unchanged. */
  name?: string;
  /** Replaces both tag and digest. Default: unchanged. */
  tag?: string;
  /** As `sha256:…`; replaces both tag and digest, unless `tag` is given too. Default: unchanged. */
  digest?: string;
}

/** Replaces every container's image with what the function returns. */
export function rewriteImages(rewrite: (image: string) => string, target: ContainerTarget = {}): Transform {
  const given: Mixin['arguments'] = { rewrite: [callback(), rewrite] };
  const only = ({ image }: Container) => Boolean(image);
  return containerMixin(
    { maker: rewriteImages, name: 'rewriteImages', arguments: given, target, only },
    (container) => {
      const image = rewrite(container.image ?? '');
      if (typeof image !== 'string' || image === '') {
        throw new KeelsonError('bad-transform', `rewriteImages() got no image back for ${container.image}`, {
          hint: 'return the image itself to keep it',
        });
      }
      container.image = image;
    },
  );
}

/** Changes the name, tag or digest of one image. `nginx` and `docker.io/library/nginx` are the same image. */
export function setImage(name: string, change: ImageChange, target: ContainerTarget = {}): Transform {
  const given: Mixin['arguments'] = {
    name: [text, name],
    change: [closedMap(optional({ name: text, tag: text, digest: text })), change],
  };
  const only = ({ image }: Container) => Boolean(image) && fullName(splitImage(image).name) === fullName(name);
  const mixin = { maker: setImage, name: 'setImage', arguments: given, target, only, lookingFor: `image ${name}` };
  return containerMixin(mixin, (container) => {
    const old = splitImage(container.image);
    const version = `${change.tag ? `:${change.tag}` : ''}${change.digest ? `@${change.digest}` : ''}`;
    container.image = `${change.name ?? old.name}${version || old.version}`;
  });
}

/**
 * Moves images to other registries, as in `{ 'docker.io': 'mirror.example.com/hub' }`. A key may go on into the
 * repository's path, and the longest that matches wins.
 */
export function rewriteRegistry(registries: Record<string, string>, target: ContainerTarget = {}): Transform {
  const moves = Object.entries(registries ?? {})
    .map(([from, to]) => ({ from: withSlash(from), to: withSlash(String(to)) }))
    .sort((a, b) => b.from.length - a.from.length);
  const moved = ({ image }: Container) => {
    const { name, version } = splitImage(image);
    const full = withSlash(fullName(name));
    const move = image ? moves.find(({ from }) => full.startsWith(from)) : undefined;
    return move && `${(move.to + full.slice(move.from.length)).slice(0, -1)}${version}`;
  };
  return containerMixin(
    {
      maker: rewriteRegistry,
      name: 'rewriteRegistry',
      arguments: { registries: [mapOf(text), registries] },
      target,
      only: (container) => moved(container) !== undefined,
      lookingFor: `images from ${Object.keys(registries ?? {}).join(' or ')}`,
    },
    (container) => {
      container.image = moved(container);
    },
  );
}

function withSlash(name: string): string {
  return name.endsWith('/') ? name : `${name}/`;
}

/** A colon before the last slash belongs to the registry's port. */
function splitImage(image = ''): { name: string; version: string } {
  const version = /(:[^/:@]+)?(@.+)?$/.exec(image)?.[0] ?? '';
  return { name: image.slice(0, image.length - version.length), version };
}

/** The name as a container runtime completes it. */
function fullName(name: string): string {
  const hasRegistry = /^([^/]*[.:][^/]*|localhost)\//.test(name);
  const full = (hasRegistry ? name : `docker.io/${name}`).replace(/^index\.docker\.io\//, 'docker.io/');
  return full.replace(/^docker\.io\/(?=[^/]+$)/, 'docker.io/library/');
}
