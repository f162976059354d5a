import path from 'node:path';
import { fileURLToPath } from 'node:url';

/** The top folder of the repository. */
export const root = fileURLToPath(new URL('../..', import.meta.url));

/** A file as a released version of keelson stored it. */
export const storedFile = (name: string) => path.join(root, 'test/fixtures/stored', name);
