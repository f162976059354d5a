import { getAt, isJsonObject, type Json, type JsonObject, objectAt, parseJson } from '../core/data/json.js';
import { attempt, KeelsonError, messageOf } from '../core/errors.js';
import { decodeLeniently } from '../core/system/text-file.js';
import { parseLargeYaml } from '../yaml/index.js';
import { type IndexEntry, shrinkEntry, toEntries } from './index-entry.js';

/**
 * A repository's index.yaml. Parsing 30 MB takes seconds, so where it is laid out as Helm writes it, one scan
 * finds each chart's lines and only those of the wanted chart are parsed. Any other layout is parsed whole,
 * and of each entry only a few keys are kept.
 */
export class RepositoryIndex {
  private readonly bytes: Buffer;
  private readonly name: string;
  private readonly sections: Map<string, Buffer> | undefined;
  private whole: JsonObject | undefined;

  constructor(bytes: Buffer, name: string) {
    this.bytes = bytes;
    this.name = name;
    this.sections = findSections(bytes);
  }

  chartNames(): string[] {
    return this.sections ? [...this.sections.keys()] : Object.keys(this.allEntries());
  }

  /** The published versions of a chart, or `undefined` if it is not listed. */
  entriesOf(chart: string): IndexEntry[] | undefined {
    const section = this.sections?.get(chart);
    if (this.sections && !section) return undefined;
    const listed = (section && parseSection(section)) ?? getAt(this.allEntries(), chart);
    return Array.isArray(listed) ? toEntries(listed) : undefined;
  }

  private allEntries(): JsonObject {
    this.whole ??= this.parseWhole();
    return this.whole;
  }

  private parseWhole(): JsonObject {
    const text = decodeLeniently(this.bytes);
    const invalid = (fault: string) =>
      new KeelsonError('bad-index', `${this.name} is not the index of a chart repository: ${fault}`, {
        hint: "check the repository's URL: it is the folder that holds index.yaml",
      });
    let content: Json;
    try {
      content = parseJson(text) ?? parseLargeYaml(text, shrinkEntry);
    } catch (error) {
      throw invalid(messageOf(error));
    }
    if (getAt(content, 'entries') === undefined) throw invalid('it has no entries');
    return objectAt(content, 'entries') ?? {};
  }
}

function findSections(bytes: Buffer): Map<string, Buffer> | undefined {
  // In Latin-1 a character is a byte, so places in the text are places in the buffer.
  const text = bytes.toString('latin1');
  const entries = /^entries:(?=\r?\n {2}["'\w])/m.exec(text);
  if (!entries) return undefined;

  // Matches each line that starts a chart, and the first that is not indented.
  const boundary = /\n(?: {2}[^\s#-].*|[^\s#].*)/g;
  boundary.lastIndex = entries.index;
  const sections = new Map<string, Buffer>();
  let line = boundary.exec(text);
  while (line?.[0].startsWith('\n ')) {
    const name = /^\s+(["']?)([\w.-]+)\1:/.exec(line[0])?.[2];
    if (name === undefined) return undefined;
    const next = boundary.exec(text);
    sections.set(name, bytes.subarray(line.index, next?.index));
    line = next;
  }
  // Within quotes or brackets, a line need not be indented. The scan has then stopped too early.
  return line === null || /^\n(?:\w+:(?: |$)|\.\.\.|---)/.test(line[0]) ? sections : undefined;
}

/** `undefined` if the lines cannot be parsed alone, as when they use an anchor from another chart's lines. */
function parseSection(section: Buffer): Json | undefined {
  const content = attempt(() => parseLargeYaml(section.toString(), shrinkEntry));
  return isJsonObject(content) ? Object.values(content)[0] : undefined;
}
