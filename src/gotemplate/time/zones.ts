import type { Zone } from './calendar.js';

/** Each locale knows the abbreviations of its own region only. */
const LOCALES = ['en-US', 'en-GB', 'en-AU', 'en-IN', 'en-ZA', 'en-CA', 'en-HK', 'ja-JP'];
/** Abbreviations that the time zone database has and no locale does. */
const UNLISTED: Record<string, string> = {
  'Asia/Shanghai': 'CST',
  'Asia/Taipei': 'CST',
  'Asia/Seoul': 'KST',
  'Asia/Manila': 'PST',
  'Asia/Karachi': 'PKT',
  'Asia/Jakarta': 'WIB',
  'Europe/Moscow': 'MSK',
};
const LAST_DATE_SECONDS = 8e12;

export function fixedZone(name: string, offset: number): Zone {
  return { name, offsetAt: () => offset, abbreviationAt: () => name };
}

export const UTC = fixedZone('UTC', 0);

function dateAt(seconds: number): Date {
  return new Date(Math.min(Math.max(seconds, -LAST_DATE_SECONDS), LAST_DATE_SECONDS) * 1000);
}

function zoneText(format: Intl.DateTimeFormat, seconds: number): string {
  return format.formatToParts(dateAt(seconds)).find((part) => part.type === 'timeZoneName')?.value ?? '';
}

function abbreviation(timeZone: string | undefined, seconds: number, offset: number): string {
  for (const locale of LOCALES) {
    const format = new Intl.DateTimeFormat(locale, { timeZone, timeZoneName: 'short' });
    const text = UNLISTED[format.resolvedOptions().timeZone] ?? zoneText(format, seconds);
    if (/^[A-Z]+$/.test(text) && text !== 'GST') return text;
  }
  const minutes = Math.floor(Math.abs(offset) / 60);
  const digits = String(Math.floor(minutes / 60) * 100 + (minutes % 60)).padStart(4, '0');
  return (offset < 0 ? '-' : '+') + digits.replace(/00$/, '');
}

function zoneWith(name: string, timeZone: string | undefined, offsetAt: Zone['offsetAt']): Zone {
  return { name, offsetAt, abbreviationAt: (seconds) => abbreviation(timeZone, seconds, offsetAt(seconds)) };
}

export const LOCAL = zoneWith(
  'Local',
  undefined,
  (seconds) => 0 - Math.round(dateAt(seconds).getTimezoneOffset() * 60),
);

/** From Node's own time zone data, so no file is read. */
export function findZone(name: string): Zone | undefined {
  if (name === '' || name === 'UTC') return UTC;
  if (name === 'Local') return LOCAL;
  // Node also takes lower case, offsets and Java's short names (`PST`), none of which Go knows.
  if (
    !/^(?:(?:[A-Z][\w+-]*\/)+[A-Z][\w+-]*|[A-Z][a-z][\w-]*|[CEMW]ET|[EHM]ST|GMT.*|\w{3}\d\w{3}|GB|NZ|PRC|RO[CK])$/.test(
      name,
    )
  ) {
    return undefined;
  }
  try {
    const format = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' });
    return zoneWith(name, name, (seconds) => {
      const text = zoneText(format, seconds);
      const [hours = 0, minutes = 0, rest = 0] = (text.match(/\d+/g) ?? []).map(Number);
      return (/GMT[^+]/.test(text) ? -1 : 1) * (hours * 3600 + minutes * 60 + rest);
    });
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
