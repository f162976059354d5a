import { fromText } from '../../gotemplate/bytes.js';
import { parseDuration } from '../../gotemplate/time/duration.js';
import { HclError } from '../errors.js';
import { asString } from '../values/convert.js';
import { type Functions, fn } from './define.js';

interface Timestamp {
  /** The time on the clock in its own zone, held as if that were UTC. */
  clock: Date;
  nanoseconds: bigint;
  /** As `+01:00`. */
  zone: string;
}

const RFC_3339 = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?(?:Z|([-+](?:[01]\d|2[0-3]):[0-5]\d))$/;
const UTC = '+00:00';
const SECOND = 1_000_000_000n;
/** A quote, a text in quotes, or a run of one letter. */
const FIELD = /''|'((?:[^']+|'')*)('?)|([A-Za-z])\3*/g;

export const dateFunctions: Functions = {
  formatdate: fn([asString, asString], (pattern, text) => formatDate(pattern, parseTimestamp(text))),
  timeadd: fn([asString, asString], (text, duration) => {
    const { clock, nanoseconds, zone } = parseTimestamp(text);
    const added = parseDuration(fromText(duration));
    if (added === undefined)
      throw new HclError('this is not a duration', 'write it as in 1h30m; hours are the largest unit');
    const total = nanoseconds + added;
    const seconds = total / SECOND - (total % SECOND < 0n ? 1n : 0n);
    const later = new Date(clock.getTime() + Number(seconds) * 1000);
    return formatDate("YYYY-MM-DD'T'hh:mm:ssZ", { clock: later, nanoseconds: 0n, zone });
  }),
};

function parseTimestamp(text: string): Timestamp {
  const [, local = '', fraction = '', zone = UTC] = RFC_3339.exec(text) ?? [];
  const clock = new Date(`${local}Z`);
  // JavaScript takes February 30 for a day in March.
  if (local === '' || !clock.toJSON()?.startsWith(local)) {
    throw new HclError('this is not a timestamp', 'write it as in 2024-01-31T12:00:00Z');
  }
  return { clock, nanoseconds: BigInt(fraction.slice(0, 9).padEnd(9, '0')), zone: zone === '-00:00' ? UTC : zone };
}

function formatDate(pattern: string, timestamp: Timestamp): string {
  const fields = fieldsOf(timestamp);
  return pattern.replace(FIELD, (field, quoted: string | undefined, closing: string | undefined) => {
    const text = field === "''" ? "'" : closing ? quoted?.replaceAll("''", "'") : fields.get(field);
    if (text !== undefined) return text;
    throw new HclError(
      'the format has an unknown part',
      "use YYYY, MM, DD, hh, mm and ss, and put text in 'quotes'",
      field,
    );
  });
}

function fieldsOf({ clock, zone }: Timestamp): Map<string, string> {
  const padded = (number: number, width = 2) => String(number).padStart(width, '0');
  const nameOf = (part: 'month' | 'weekday') => clock.toLocaleString('en-US', { [part]: 'long', timeZone: 'UTC' });
  const [month, weekday, hour] = [nameOf('month'), nameOf('weekday'), clock.getUTCHours()];
  const numbers = {
    M: clock.getUTCMonth() + 1,
    D: clock.getUTCDate(),
    h: hour,
    H: hour % 12 || 12,
    m: clock.getUTCMinutes(),
    s: clock.getUTCSeconds(),
  };
  const fields = new Map(
    Object.entries({
      YYYY: padded(clock.getUTCFullYear(), 4),
      YY: padded(clock.getUTCFullYear() % 100),
      MMMM: month,
      MMM: month.slice(0, 3),
      EEEE: weekday,
      EEE: weekday.slice(0, 3),
      AA: hour < 12 ? 'AM' : 'PM',
      aa: hour < 12 ? 'am' : 'pm',
      ZZZZZ: zone,
      ZZZZ: zone.replace(':', ''),
      ZZZ: zone === UTC ? 'UTC' : zone.replace(':', ''),
      Z: zone === UTC ? 'Z' : zone,
    }),
  );
  for (const [letter, number] of Object.entries(numbers)) {
    fields.set(letter, String(number)).set(letter + letter, padded(number));
  }
  return fields;
}
