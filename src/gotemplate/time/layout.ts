import { checkItems } from '../limits.js';
import { MONTHS, type Reading, readClock, type Time, unixSeconds, WEEKDAYS } from './calendar.js';

const ELEMENT =
  /(January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|002|0[1-6]|15|2006|__2|_2(?!006)|[1-5]|PM|pm|[-Z]07(?:0000|:00:00|00|:00)?|[.,](?:0+|9+)(?!\d))/;

/** Go writes a format as its reference time, Mon Jan 2 15:04:05 MST 2006. Text and elements alternate, text first. */
export function splitLayout(layout: string): string[] {
  checkItems(layout.length);
  return layout.split(ELEMENT);
}

export function formatTime(time: Time, layout: string): string {
  const clock = readClock(time);
  return splitLayout(layout)
    .map((part, index) => {
      if (index % 2 === 0) return part;
      if (part !== 'MST') return formatElement(part, clock);
      return time.zone.abbreviationAt(unixSeconds(time)) || formatOffset('-0700', clock.offset);
    })
    .join('');
}

function padded(value: number, digits = 2): string {
  return (value < 0 ? '-' : '') + String(Math.abs(value)).padStart(digits, '0');
}

const ELEMENTS: Record<string, (clock: Reading) => string | number | undefined> = {
  2006: ({ year }) => padded(year, 4),
  '06': ({ year }) => padded(Math.max(year, 0) % 100),
  January: ({ month }) => MONTHS[month - 1],
  Jan: ({ month }) => MONTHS[month - 1]?.slice(0, 3),
  1: ({ month }) => month,
  '01': ({ month }) => padded(month),
  Monday: ({ weekday }) => WEEKDAYS[weekday],
  Mon: ({ weekday }) => WEEKDAYS[weekday]?.slice(0, 3),
  2: ({ day }) => day,
  _2: ({ day }) => String(day).padStart(2),
  '02': ({ day }) => padded(day),
  __2: ({ yearDay }) => String(yearDay).padStart(3),
  '002': ({ yearDay }) => padded(yearDay, 3),
  15: ({ hour }) => padded(hour),
  3: ({ hour }) => hour % 12 || 12,
  '03': ({ hour }) => padded(hour % 12 || 12),
  4: ({ minute }) => minute,
  '04': ({ minute }) => padded(minute),
  5: ({ second }) => second,
  '05': ({ second }) => padded(second),
  PM: ({ hour }) => (hour < 12 ? 'AM' : 'PM'),
  pm: ({ hour }) => (hour < 12 ? 'am' : 'pm'),
};

function formatElement(element: string, clock: Reading): string {
  if (/^[-Z]/.test(element)) return formatOffset(element, clock.offset);
  if (!/^[.,]/.test(element)) return String(ELEMENTS[element]?.(clock));
  const fraction = element.charAt(0) + padded(clock.nanosecond, 9).slice(0, element.length - 1);
  return element.endsWith('9') ? fraction.replace(/[.,]?0*$/, '') : fraction;
}

function formatOffset(element: string, offset: number): string {
  if (offset === 0 && element.startsWith('Z')) return 'Z';
  const size = Math.abs(offset);
  const parts = [Math.floor(size / 3600), Math.floor(size / 60) % 60, size % 60];
  return (offset <= -60 ? '-' : '+') + element.slice(1).replace(/\d\d/g, () => padded(parts.shift() ?? 0));
}
