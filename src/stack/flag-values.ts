import { KeelsonError } from '../core/errors.js';
import { applySetExpression } from '../core/formats/set-expression.js';
import { decodeText } from '../core/system/text-file.js';
import type { Fetcher } from '../fetch/types.js';
import { displayAddress, isRemote, resolveAddress } from './addresses.js';
import { SET_FLAGS } from './layer-order.js';
import type { ValueLayer } from './model.js';
import { readStandardInput, STANDARD_INPUT } from './standard-input.js';
import { readValuesFile } from './values-file.js';

/** Values for every selected release, as Helm's flags of the same names give them. Each is empty by default. */
export interface ValueOverrides {
  /** Files or URLs; `-` is standard input. */
  values?: string[];
  set?: string[];
  setString?: string[];
  setJson?: string[];
  setFile?: string[];
  setLiteral?: string[];
}

/** The layers that Helm's value flags stand for. Paths start at `cwd`. */
export async function fetchFlagLayers(
  flags: ValueOverrides & { cwd: string },
  fetcher: Fetcher,
  readInput = readStandardInput,
): Promise<ValueLayer[]> {
  const { values = [], cwd } = flags;
  if (values.filter(isStandardInput).length > 1) {
    throw new KeelsonError('bad-flag', 'standard input is named as a values file more than once', {
      hint: 'give `-f -` only once',
    });
  }
  const files = values.map(
    async (file): Promise<ValueLayer> =>
      isStandardInput(file)
        ? { type: 'yaml', text: await readInput(), origin: { file: STANDARD_INPUT } }
        : readValuesFile(resolveAddress(file, cwd), fetcher),
  );
  return Promise.all([...files, ...setLayers(flags, cwd).map((layer) => withDownloads(layer, fetcher))]);
}

/** As in Helm, `--set-file` takes URLs too. They are fetched now, because values are merged without waiting. */
async function withDownloads(layer: ValueLayer, fetcher: Fetcher): Promise<ValueLayer> {
  if (layer.type !== 'set' || layer.flag !== 'set-file') return layer;
  const urls: string[] = [];
  const readFile = (file: string) => {
    if (isRemote(file)) urls.push(file);
    return '';
  };
  applySetExpression({}, layer.flag, layer.expression, { readFile });
  if (urls.length === 0) return layer;
  const download = async (url: string) => [url, decodeText(await fetcher.file(url), displayAddress(url))] as const;
  return { ...layer, downloads: new Map(await Promise.all(urls.map(download))) };
}

/** `/dev/stdin` cannot be read as a file on every system, and never when it is a socket. */
function isStandardInput(file: string): boolean {
  return file.trim() === '-' || file === '/dev/stdin';
}

function setLayers({ setJson, set, setString, setFile, setLiteral }: ValueOverrides, cwd: string): ValueLayer[] {
  const given = { 'set-json': setJson, set, 'set-string': setString, 'set-file': setFile, 'set-literal': setLiteral };
  return SET_FLAGS.flatMap((flag) =>
    (given[flag] ?? []).map(
      (expression): ValueLayer => ({ type: 'set', flag, expression, cwd, origin: { file: `--${flag}` } }),
    ),
  );
}
