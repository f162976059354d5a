import path from 'node:path';
import { tryProgram } from '../../src/core/system/program.js';
import { root } from './checkout.js';
import { type FileTree, tempFolder } from './temp.js';

/** What the real compiler finds in `files`, as `file(line,column): error …`, with `keelson` standing for `entry`. */
export async function typeErrors(files: FileTree, entry = 'src/definition/authoring.ts'): Promise<string[]> {
  const compilerOptions = {
    target: 'es2023',
    module: 'preserve',
    moduleDetection: 'force',
    strict: true,
    noEmit: true,
    types: ['node'],
    typeRoots: [path.join(root, 'node_modules/@types')],
    paths: { keelson: [path.join(root, entry)], vitest: [path.join(root, 'node_modules/vitest/dist/index.d.ts')] },
  };
  const cwd = tempFolder({ ...files, 'tsconfig.json': JSON.stringify({ compilerOptions }) });
  const compiler = path.join(root, 'node_modules/typescript/bin/tsc');
  const { exitCode, stdout, stderr } = await tryProgram(process.execPath, [compiler, '--pretty', 'false'], { cwd });
  const errors = stdout.split(/\n(?=\S)/).filter((text) => text.trim() !== '');
  if (exitCode !== 0 && errors.length === 0) throw new Error(`tsc failed: ${stderr}`);
  // The declarations in `files` are checked, so skipLibCheck is off; those of other packages are not our concern.
  return errors.filter((error) => !/^[^(]*node_modules/.test(error));
}
