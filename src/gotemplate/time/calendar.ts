export const SECOND = 1_000_000_000n;
export const MONTHS = 'January February March April May June July August September October November December'.split(
  ' ',
);
export const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');

const DAY_SECONDS = 86_400;
/** The calendar repeats every 400 years, which lets `Date` serve years far beyond its own range. */
const CYCLE_SECONDS = 146_097 * DAY_SECONDS;

export interface Zone {
  readonly name: string;
  /** Seconds east of Greenwich, at a Unix time. */
  offsetAt(seconds: number): number;
  abbreviationAt(seconds: number): string;
}

export interface Time {
  /** Nanoseconds since 1970. */
  readonly instant: bigint;
  readonly zone: Zone;
}

/** What a calendar and a clock on the wall show. Months and days count from 1. */
export interface WallClock {
  year: number;
  month: number;
  day: number;
  hour: number;
  minute: number;
  second: number;
  nanosecond: number;
}

export interface Reading extends WallClock {
  weekday: number;
  yearDay: number;
  offset: number;
}

export function floorDivide(value: bigint, unit: bigint): bigint {
  return value / unit - (value % unit < 0n ? 1n : 0n);
}

export function unixSeconds({ instant }: Time): number {
  return Number(floorDivide(instant, SECOND));
}

export function readClock(time: Time): Reading {
  const seconds = unixSeconds(time);
  const offset = time.zone.offsetAt(seconds);
  const cycles = Math.floor((seconds + offset) / CYCLE_SECONDS);
  const date = new Date((seconds + offset - cycles * CYCLE_SECONDS) * 1000);
  return {
    year: date.getUTCFullYear() + cycles * 400,
    month: date.getUTCMonth() + 1,
    day: date.getUTCDate(),
    hour: date.getUTCHours(),
    minute: date.getUTCMinutes(),
    second: date.getUTCSeconds(),
    nanosecond: Number(time.instant - floorDivide(time.instant, SECOND) * SECOND),
    weekday: date.getUTCDay(),
    yearDay: Math.floor((date.getTime() - Date.UTC(date.getUTCFullYear(), 0)) / (DAY_SECONDS * 1000)) + 1,
    offset,
  };
}

/** Parts out of their range carry over, so 32 January is 1 February. */
export function timeAt({ year, month, day, hour, minute, second, nanosecond }: WallClock, zone: Zone): Time {
  const months = year * 12 + month - 1;
  const cycles = Math.floor(months / 4800);
  const monthStart = Date.UTC(2000, months - cycles * 4800) / 1000 + (cycles - 5) * CYCLE_SECONDS;
  const local = (monthStart || 0) + (day - 1) * DAY_SECONDS + hour * 3600 + minute * 60 + second;
  const seconds = local - zone.offsetAt(local - zone.offsetAt(local));
  return { instant: BigInt(seconds) * SECOND + BigInt(nanosecond), zone };
}
