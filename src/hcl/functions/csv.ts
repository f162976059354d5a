import { HclError } from '../errors.js';
import { checkSize, VALUE_SIZE } from '../limits.js';
import { list, mapping, type Value } from '../values/value.js';

/** A list with an object for each line. The first line names the keys. */
export function decodeCsv(text: string): Value {
  const [header, ...rows] = rowsOf(text.replaceAll('\r\n', '\n').replace(/\r$/, ''));
  if (!header || new Set(header).size < header.length) {
    throw new HclError('the first line must name each column once', 'start the text with a line of distinct names');
  }
  checkSize(rows.length * header.length * VALUE_SIZE);
  const objectOf = (row: string[]) => {
    if (row.length === header.length) return mapping(header.map((name, index) => [name, row[index] ?? '']));
    throw new HclError(`a line has ${row.length} fields for ${header.length} columns`, 'quote fields that hold commas');
  };
  return list(rows.map(objectOf), objectOf(header).type);
}

function rowsOf(text: string): string[][] {
  const field = /(?:"([^"]*(?:""[^"]*)*)"|([^",\n]*))(,|\n|$)/y;
  const rows: string[][] = [];
  let row: string[] = [];
  while (field.lastIndex < text.length || row.length > 0) {
    const [whole, quoted, plain = '', end] = field.exec(text) ?? [];
    if (whole === undefined)
      throw new HclError('a quote is out of place', 'quote the whole field, and double quotes in it');
    if (whole === '\n' && row.length === 0) continue;
    row.push(quoted?.replaceAll('""', '"') ?? plain);
    if (end === ',') continue;
    rows.push(row);
    row = [];
  }
  return rows;
}
