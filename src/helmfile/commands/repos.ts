import { displayAddress } from '../../stack/addresses.js';
import type { HelmfileProject } from '../read/project.js';
import { repositoryUrl } from '../releases/repositories.js';

/** The repositories of all state files, without their credentials. */
export function listRepositories(projects: HelmfileProject[]): { name: string; url: string }[] {
  const all = projects.flatMap(({ states }) => states).flatMap(({ spec }) => spec.repositories ?? []);
  const urls = new Map(all.map((repository) => [repository.name ?? '', displayAddress(repositoryUrl(repository))]));
  return [...urls].map(([name, url]) => ({ name, url }));
}
