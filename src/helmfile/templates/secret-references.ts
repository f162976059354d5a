import { getOwn, setOwn } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import type { SecretSink } from '../../core/model/secrets.js';
import { noteUnknownInputs } from '../../core/system/inputs.js';
import { outputOf, type ProgramOptions, tryProgram, tryProgramSync } from '../../core/system/program.js';
import { toYamlPretty } from '../../yaml/index.js';
import { type Data, type DataMap, dataToJson, isDataMap, parseDataMap } from '../data/data.js';

const REFERENCE = /(?:secret)?ref\+[^+:\s]{1,64}:\/\/[^+\s]*[^+\s",]/g;
const ARGUMENTS = ['eval', '-f', '-'];
const INSTALL_HINT = 'ref+ references are resolved by vals: install it from https://github.com/helmfile/vals';

/** Resolves `ref+BACKEND://…` with the `vals` program, each reference once. They are passed on its standard input. */
export class SecretReferences {
  /** The resolved values by folder, because backends such as `ref+file` take relative paths. */
  private readonly known = new Map<string, Map<string, Data>>();

  constructor(private readonly options: { secrets: SecretSink; signal?: AbortSignal }) {}

  async resolve(data: DataMap, folder: string): Promise<DataMap> {
    const { texts, known } = this.missing(data, folder);
    if (texts.length > 0)
      this.learn(texts, outputOf('vals', await tryProgram('vals', ARGUMENTS, this.request(texts, folder))), known);
    return substituteMap(data, known);
  }

  /** The synchronous form, for template functions. */
  resolveNow(data: DataMap, folder: string): DataMap {
    const { texts, known } = this.missing(data, folder);
    if (texts.length > 0)
      this.learn(
        texts,
        outputOf('vals', tryProgramSync('vals', ARGUMENTS, this.request(texts, folder))).toString(),
        known,
      );
    return substituteMap(data, known);
  }

  private missing(data: DataMap, folder: string): { texts: string[]; known: Map<string, Data> } {
    const known = this.known.get(folder) ?? new Map<string, Data>();
    this.known.set(folder, known);
    return { texts: [...new Set(referencesIn(data))].filter((text) => !known.has(text)), known };
  }

  private request(texts: string[], cwd: string): ProgramOptions {
    // A reference can name a file.
    noteUnknownInputs();
    const input = toYamlPretty(Object.fromEntries(texts.map((text, index) => [`key${index}`, text])));
    return { cwd, input, signal: this.options.signal, installHint: INSTALL_HINT };
  }

  private learn(texts: string[], output: string, known: Map<string, Data>): void {
    const answers = parseDataMap(output, 'the output of vals');
    for (const [index, text] of texts.entries()) {
      const answer = getOwn(answers, `key${index}`);
      if (answer === undefined) {
        throw new KeelsonError('program-failed', `vals gave no value for ${text}`, { hint: 'try it with `vals get`' });
      }
      this.options.secrets.add(dataToJson(answer));
      known.set(text, answer);
    }
  }
}

/**
 * Each string that holds references, and also each reference by itself, so that its value is masked wherever it
 * appears.
 */
function* referencesIn(data: Data): Generator<string> {
  if (typeof data === 'string') {
    const references = data.includes('ref+') ? data.match(REFERENCE) : null;
    if (references) yield* [data, ...references];
  } else if (Array.isArray(data)) {
    for (const item of data) yield* referencesIn(item);
  } else if (isDataMap(data)) {
    for (const member of Object.entries(data)) yield* referencesIn(member);
  }
}

function substitute(data: Data, known: Map<string, Data>): Data {
  if (typeof data === 'string') return known.has(data) ? (known.get(data) ?? null) : data;
  if (Array.isArray(data)) return data.map((item) => substitute(item, known));
  return isDataMap(data) ? substituteMap(data, known) : data;
}

function substituteMap(map: DataMap, known: Map<string, Data>): DataMap {
  const result: DataMap = {};
  for (const [key, value] of Object.entries(map)) {
    // A reference used as a key stands for the members of the map that it names.
    const spread = known.get(key);
    const members = isDataMap(spread) ? Object.entries(spread) : [[key, substitute(value, known)] as const];
    for (const [name, member] of members) setOwn(result, name, member);
  }
  return result;
}
