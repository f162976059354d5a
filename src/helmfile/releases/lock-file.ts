import path from 'node:path';
import { addToGroup, ascending } from '../../core/collections.js';
import { jsonEqual, objectsAt } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import { parseConstraint, parseVersion, satisfies } from '../../core/formats/semver.js';
import { sha256 } from '../../core/sha256.js';
import { writeAtomically } from '../../core/system/atomic-file.js';
import { fileUnwritable } from '../../core/system/file-unwritable.js';
import { pathExists } from '../../core/system/folders.js';
import { readTextFile } from '../../core/system/text-file.js';
import type { Fetcher } from '../../fetch/types.js';
import { parseHelmfileTree, toHelmfileYaml } from '../../yaml/index.js';
import type { State } from '../read/environment.js';
import type { HelmfileDeclaration, HelmfileProject } from '../read/project.js';
import { repositoriesOf, repositoryOf, repositoryUrl } from './repositories.js';

type Pin = { name: string; repository: string; version: string };

function lockFileOf({ file, folder, spec }: State): string {
  return path.resolve(folder, spec.lockFilePath || `${path.basename(file).replace(/(\.ya?ml)?(\.gotmpl)?$/, '')}.lock`);
}

function readPins(file: string): Pin[] | undefined {
  if (!pathExists(file)) return undefined;
  const [lock] = parseHelmfileTree(readTextFile(file, 'lock file'), (_value, typed) => typed, { file });
  return objectsAt(lock, 'dependencies').map(({ name, repository, version }) => ({
    name: String(name),
    repository: String(repository),
    version: String(version),
  }));
}

/** The chart's name and repository. A lock file covers only charts from the repositories of its own state file. */
function lockedChart(chart: string, state: State): Omit<Pin, 'version'> | undefined {
  const repository = repositoryOf(chart, state);
  return repository && { name: chart.slice(chart.indexOf('/') + 1), repository: repositoryUrl(repository) };
}

/** Gives the version of each release of a state file, obeying helmfile's lock file if there is one. */
export function versionPinner(
  state: State,
): (spec: HelmfileDeclaration['spec']) => Pick<HelmfileDeclaration, 'version' | 'lockFailure'> {
  const file = lockFileOf(state);
  const pins = state.spec.repositories?.length ? readPins(file) : undefined;
  return ({ chart, version }) => {
    const locked = lockedChart(chart, state);
    if (!pins || !locked) return { version };
    const constraint = parseConstraint(version || '*');
    const fitting = pins.filter((pin) => {
      const pinned = pin.name === locked.name && parseVersion(pin.version);
      return pinned && constraint && satisfies(pinned, constraint);
    });
    const pin = fitting.find(({ repository }) => repository === locked.repository) ?? fitting[0];
    if (pin) return { version: pin.version };
    const message = `the lock file pins no version of ${chart}${version ? ` that fits ${version}` : ''}`;
    return { version, lockFailure: new KeelsonError('lock-outdated', message, { file, hint: 'run `keelson deps`' }) };
  };
}

/**
 * Pins the newest fitting version of each chart in the lock files that helmfile reads. Returns the paths of those
 * files.
 */
export async function writeHelmfileLocks(projects: HelmfileProject[], fetcher: Fetcher): Promise<string[]> {
  // Several helmfiles may share one lock file, so the charts of all are gathered first.
  const wanted = new Map<string, (() => Promise<Pin>)[]>();
  const releases = projects.flatMap(({ withDuplicates, context }) =>
    withDuplicates.map((one) => ({ ...one, secrets: context.options.secrets })),
  );
  for (const { spec, state, secrets } of releases) {
    const { chart, version, devel } = spec;
    const locked = lockedChart(chart, state);
    if (!locked) continue;
    const resolve = async () => {
      const fetched = await fetcher.chart({
        chart,
        version,
        devel,
        repositories: repositoriesOf(state, secrets),
      });
      return { ...locked, version: fetched.version ?? version ?? '' };
    };
    const file = lockFileOf(state);
    addToGroup(wanted, file, resolve);
  }

  // All charts are resolved before any file is written, so that a failure changes no lock file.
  const locks = await Promise.all(
    [...wanted].map(async ([file, all]) => ({ file, pins: await Promise.all(all.map((resolve) => resolve())) })),
  );
  for (const { file, pins } of locks) {
    const unique = new Map(pins.map((pin) => [JSON.stringify(pin), pin]));
    const dependencies = [...unique.values()].sort((a, b) => ascending(a.name, b.name));
    if (jsonEqual(readPins(file), dependencies)) continue;
    const digest = `sha256:${sha256(JSON.stringify(dependencies))}`;
    writeLock(file, toHelmfileYaml({ dependencies, digest, generated: new Date().toISOString() }, { keepOrder: true }));
  }
  return [...wanted.keys()];
}

function writeLock(file: string, text: string): void {
  try {
    writeAtomically(file, text);
  } catch (cause) {
    throw fileUnwritable(file, cause);
  }
}
