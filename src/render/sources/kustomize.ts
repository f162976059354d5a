import { existsSync } from 'node:fs';
import { KeelsonError } from '../../core/errors.js';
import type { KubeObject } from '../../core/model/object.js';
import { findProgram, tryProgram } from '../../core/system/program.js';
import { displayAddress, isGitAddress, isRemote, localPathOf, reportCredentials } from '../../stack/addresses.js';
import { refuseBlankResources, requireObjects } from '../../stack/empty-sources.js';
import type { KustomizeSource } from '../../stack/model.js';
import { parseObjects } from '../../yaml/manifest.js';
import type { SourceOptions } from './options.js';

export async function renderKustomize(source: KustomizeSource, options: SourceOptions): Promise<KubeObject[]> {
  const name = displayAddress(source.path);
  if (isRemote(source.path)) reportCredentials(source.path, options.secrets);
  if (isRemote(source.path) && !isGitAddress(source.path)) {
    throw new KeelsonError('bad-address', `the kustomization ${name} cannot be pinned`, {
      hint: 'write it as git::URL//folder?ref=TAG',
    });
  }
  const folder = await localPathOf(source.path, options.fetcher);
  if (!existsSync(folder)) {
    throw new KeelsonError('file-not-found', `the kustomization ${name} does not exist`, { hint: 'check the path' });
  }
  const [program, verb] = findProgram('kustomize') ? ['kustomize', 'build'] : ['kubectl', 'kustomize'];
  const { exitCode, stdout, stderr } = await tryProgram(program, [verb, folder], {
    signal: options.signal,
    installHint: 'kustomize() needs kustomize or kubectl; install one, or add its folder to PATH',
  });
  if (exitCode === 0) {
    refuseBlankResources(folder);
    return requireObjects(parseObjects(stdout, { file: name }), `the kustomization ${name}`);
  }
  throw new KeelsonError('kustomize-failed', `cannot build the kustomization ${name}: ${stderr.trim()}`, {
    hint: `correct it until \`${program} ${verb}\` accepts the folder`,
  });
}
