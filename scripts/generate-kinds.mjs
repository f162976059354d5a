// Writes src/generated, the types of Kubernetes' built-in kinds, from the API server that kubectl points at.
// Usage: keelson sandbox run -- node scripts/generate-kinds.mjs
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { createJiti } from 'jiti';

const { generateBuiltInKinds } = await createJiti(import.meta.url).import('./kinds/built-in-kinds.ts');
const openApi = execFileSync('kubectl', ['get', '--raw', '/openapi/v2'], { encoding: 'utf8', maxBuffer: 2 ** 28 });
const { types, kinds } = generateBuiltInKinds(JSON.parse(openApi));
writeFileSync(new URL('../src/generated/kubernetes.ts', import.meta.url), types);
writeFileSync(new URL('../src/generated/kinds.ts', import.meta.url), kinds);
