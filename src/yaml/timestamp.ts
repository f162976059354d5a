/** An unquoted date, which helmfile reads as a time and writes back in another form. */
export class YamlTimestamp {
  /** In RFC 3339, as in `2001-01-01T00:00:00Z`. */
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

const TIMESTAMP =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:([Tt]| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,](\d+))?(Z|[-+](?:[01]\d|2[0-4]):(?:[0-5]\d|60))?)?$/;

export function parseTimestamp(text: string): YamlTimestamp | undefined {
  const match = TIMESTAMP.exec(text);
  if (!match) return undefined;
  const [, year = '', month = '', day = '', separator = ' ', hour = '0', minute = '0', second = '0'] = match;
  const [fraction = '', zone] = match.slice(8);
  // Go wants a zone after `T`, and none after a space.
  if (separator.startsWith(' ') !== (zone === undefined)) return undefined;
  if (!isDate(Number(year), Number(month), Number(day))) return undefined;
  if (Number(hour) > 23 || Number(minute) > 59 || Number(second) > 59) return undefined;

  const pad = (part: string) => part.padStart(2, '0');
  const nanoseconds = `.${fraction.slice(0, 9)}`.replace(/\.?0*$/, '');
  const offset = zone === undefined || zone.endsWith('00:00') ? 'Z' : zone;
  const time = [hour, minute, second].map(pad).join(':');
  return new YamlTimestamp(`${year}-${pad(month)}-${pad(day)}T${time}${nanoseconds}${offset}`);
}

function isDate(year: number, month: number, day: number): boolean {
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day;
}
