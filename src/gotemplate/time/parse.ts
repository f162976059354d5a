import { toText } from '../bytes.js';
import { CallError } from '../errors.js';
import { MONTHS, readClock, type Time, timeAt, unixSeconds, type WallClock, WEEKDAYS } from './calendar.js';
import { splitLayout } from './layout.js';
import { fixedZone, LOCAL, UTC } from './zones.js';

/** The numeric elements: what they set, how they look, and their highest value. */
const NUMBERS: Record<string, [keyof WallClock | 'yearDay', RegExp, number]> = {
  2006: ['year', /^\d{4}/, 9999],
  1: ['month', /^\d\d?/, 12],
  '01': ['month', /^\d\d/, 12],
  2: ['day', /^\d\d?/, 31],
  _2: ['day', /^ ?\d\d?/, 31],
  '02': ['day', /^\d\d/, 31],
  __2: ['yearDay', /^ {0,2}\d{1,3}/, 366],
  '002': ['yearDay', /^\d{3}/, 366],
  15: ['hour', /^\d\d?/, 23],
  3: ['hour', /^\d\d?/, 12],
  '03': ['hour', /^\d\d/, 12],
  4: ['minute', /^\d\d?/, 59],
  '04': ['minute', /^\d\d/, 59],
  5: ['second', /^\d\d?/, 59],
  '05': ['second', /^\d\d/, 59],
};
const ZONE_NAME = /^(?:UTC|ChST|MeST|GMT(?:[+-]\d+)?|[+-]\d+|(?:[A-Z]{3,4}T|WITA|[A-Z]{3})(?![A-Z]))/;

/** As Go's `ParseInLocation` with the local zone. */
export function parseTime(layout: string, text: string): Time {
  return new TimeParser(layout, text).parse();
}

class TimeParser {
  private rest: string;
  private readonly found: Partial<WallClock & { yearDay: number }> = {};
  private isAfternoon: boolean | undefined;
  private offset: number | undefined;
  private zoneName = '';

  constructor(
    private readonly layout: string,
    private readonly text: string,
  ) {
    this.rest = text;
  }

  parse(): Time {
    const parts = splitLayout(this.layout);
    for (const [index, part] of parts.entries()) {
      if (index % 2 === 0) this.literal(part);
      else this.element(part, parts[index + 2] ?? '');
    }
    if (this.rest !== '') this.fail('extra text');
    return this.place(this.wallClock());
  }

  private fail(reason = `cannot read "${toText(this.rest)}"`): never {
    throw new CallError(`parsing time "${toText(this.text)}" as "${toText(this.layout)}": ${reason}`);
  }

  private take(pattern: RegExp): string {
    const [taken] = pattern.exec(this.rest) ?? this.fail();
    this.rest = this.rest.slice(taken.length);
    return taken;
  }

  private literal(text: string): void {
    for (const piece of text.match(/ +|[^ ]+/g) ?? []) {
      if (piece.startsWith(' ')) this.take(/^(?: +|$)/);
      else this.rest = this.rest.startsWith(piece) ? this.rest.slice(piece.length) : this.fail();
    }
  }

  private name(names: string[], isShort: boolean): number {
    const choices = names.map((name) => name.slice(0, isShort ? 3 : undefined).toLowerCase());
    return choices.indexOf(this.take(new RegExp(`^(?:${choices.join('|')})`, 'i')).toLowerCase());
  }

  private element(element: string, following: string): void {
    const { found } = this;
    const numeric = NUMBERS[element];
    if (numeric) {
      const [part, pattern, highest] = numeric;
      const value = Number(this.take(pattern));
      if (value > highest) this.fail(`${part} out of range`);
      found[part] = value;
      // Seconds may be followed by a fraction even if the layout has none.
      if (part === 'second' && !/^[.,]/.test(following)) this.fraction(/^(?:[.,]\d+)?/);
    } else if (element === '06') {
      const year = Number(this.take(/^\d\d/));
      found.year = year + (year >= 69 ? 1900 : 2000);
    } else if (element.startsWith('Jan')) found.month = this.name(MONTHS, element === 'Jan') + 1;
    else if (element.startsWith('Mon')) this.name(WEEKDAYS, element === 'Mon');
    else if (element === 'PM') this.isAfternoon = this.take(/^[AP]M/) === 'PM';
    else if (element === 'pm') this.isAfternoon = this.take(/^[ap]m/) === 'pm';
    else if (element === 'MST') this.zoneName = this.take(ZONE_NAME);
    else if (/^[-Z]/.test(element)) this.zoneOffset(element);
    else this.fraction(element.endsWith('9') ? /^(?:[.,]\d+)?/ : new RegExp(`^[.,]\\d{${element.length - 1}}`));
  }

  private fraction(pattern: RegExp): void {
    this.found.nanosecond = Number(this.take(pattern).slice(1, 10).padEnd(9, '0'));
  }

  private zoneOffset(element: string): void {
    if (element.startsWith('Z') && this.rest.startsWith('Z')) {
      this.take(/^Z/);
      this.zoneName = 'UTC';
      return;
    }
    const text = this.take(new RegExp(`^[+-]${element.slice(1).replace(/\d/g, '\\d')}`));
    const [hours = 0, minutes = 0, seconds = 0] = (text.match(/\d\d/g) ?? []).map(Number);
    if (hours > 24 || minutes > 60 || seconds > 60) this.fail('time zone offset out of range');
    this.offset = (text.startsWith('-') ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds);
  }

  private wallClock(): WallClock {
    const { found } = this;
    const clock = { year: 0, month: 1, day: 1, hour: 0, minute: 0, second: 0, nanosecond: 0, ...found };
    if (this.isAfternoon && clock.hour < 12) clock.hour += 12;
    if (this.isAfternoon === false && clock.hour === 12) clock.hour = 0;
    const date = readClock(
      timeAt(found.yearDay === undefined ? clock : { ...clock, month: 1, day: found.yearDay }, UTC),
    );
    const fits = (['year', 'month', 'day'] as const).every((part) => (found[part] ?? date[part]) === date[part]);
    return fits ? date : this.fail('day out of range');
  }

  private place(clock: WallClock): Time {
    const { offset, zoneName } = this;
    if (zoneName === 'UTC') return timeAt(clock, UTC);
    const isLocalName = (time: Time) => zoneName === '' || zoneName === LOCAL.abbreviationAt(unixSeconds(time));
    if (offset !== undefined) {
      const time = timeAt(clock, fixedZone(zoneName, offset));
      return LOCAL.offsetAt(unixSeconds(time)) === offset && isLocalName(time) ? { ...time, zone: LOCAL } : time;
    }
    const local = timeAt(clock, LOCAL);
    if (isLocalName(local)) return local;
    // Go does not know the offset of another zone's abbreviation, and reads the time as UTC.
    const hours = zoneName.startsWith('GMT') ? Number(zoneName.slice(3)) : 0;
    return { ...timeAt(clock, UTC), zone: fixedZone(zoneName, hours * 3600) };
  }
}
