import path from 'node:path';
import { KeelsonError } from '../core/errors.js';
import { readTextFile } from '../core/text-file.js';
import type { Fetcher } from '../fetch/types.js';
import { displayAddress, isRemote } from './addresses.js';
import type { SetFlag, ValueLayer } from './model.js';
import { readStandardInput, STANDARD_INPUT } from './standard-input.js';
import { readValuesFile } from './values-file.js';

interface ValueFlags {
  /** Files; `-` is standard input. */
  values?: string[];
  set?: string[];
  setString?: string[];
  setJson?: string[];
  setFile?: string[];
  setLiteral?: string[];
  cwd: string;
}

/** The layers that Helm's value flags stand for. Helm ranks them by kind, whatever their order on the command line. */
export function flagLayers(flags: ValueFlags): ValueLayer[] {
  return [...valuesFiles(flags).map((file) => localLayer(file, flags.cwd)), ...setLayers(flags)];
}

/** As `flagLayers`, but a values file may also be a URL. */
export async function fetchFlagLayers(flags: ValueFlags, fetcher: Fetcher): Promise<ValueLayer[]> {
  const files = valuesFiles(flags).map(async (file) =>
    isRemote(file) ? readValuesFile(file, fetcher) : localLayer(file, flags.cwd),
  );
  return [...(await Promise.all(files)), ...setLayers(flags)];
}

function valuesFiles({ values = [] }: ValueFlags): string[] {
  if (values.filter(isStandardInput).length <= 1) return values;
  throw new KeelsonError('bad-flag', 'standard input is named as a values file more than once', {
    hint: 'give `-f -` only once',
  });
}

function isStandardInput(file: string): boolean {
  return file.trim() === '-';
}

function localLayer(name: string, cwd: string): ValueLayer {
  if (isStandardInput(name)) return { type: 'yaml', text: readStandardInput(), origin: { file: STANDARD_INPUT } };
  if (isRemote(name)) {
    throw new KeelsonError('bad-flag', `the values file ${displayAddress(name)} is not on this machine`, {
      hint: 'download it first',
    });
  }
  const file = path.resolve(cwd, name);
  return { type: 'yaml', text: readTextFile(file, 'values file'), origin: { file } };
}

function setLayers({ setJson, set, setString, setFile, setLiteral, cwd }: ValueFlags): ValueLayer[] {
  const ranked: [SetFlag, string[] | undefined][] = [
    ['set-json', setJson],
    ['set', set],
    ['set-string', setString],
    ['set-file', setFile],
    ['set-literal', setLiteral],
  ];
  return ranked.flatMap(([flag, expressions = []]) =>
    expressions.map(
      (expression): ValueLayer => ({ type: 'set', flag, expression, cwd, origin: { file: `--${flag}` } }),
    ),
  );
}
