import { wrongType } from '../arguments.js';
import { fn } from '../functions.js';
import { Float, type GoFunction, type GoType, Integer, int64, Struct, type Value, wrapInt64 } from '../values.js';
import {
  floorDivide,
  MONTHS,
  type Reading,
  readClock,
  SECOND,
  type Time,
  timeAt,
  WEEKDAYS,
  type Zone,
} from './calendar.js';
import { clampDuration, formatDuration, HOUR, MINUTE, roundDuration } from './duration.js';
import { formatTime } from './layout.js';
import { LOCAL, UTC } from './zones.js';

// `time.Time` and the types that its methods return, as a template sees them.

/** The start of the year 1. */
export const ZERO_TIME: Time = { instant: -62_135_596_800n * SECOND, zone: UTC };

export class TimeStruct extends Struct {
  constructor(readonly time: Time) {
    super(TIME);
  }

  override identity(): string {
    return `${this.time.instant} ${this.time.zone.name}`;
  }
}

class LocationStruct extends Struct {
  constructor(readonly zone: Zone) {
    super(LOCATION);
  }
}

export function timeOf(value: Value): Time {
  if (value instanceof TimeStruct) return value.time;
  throw wrongType(TIME.name, value);
}

function zoneOf(value: Value): Zone {
  if (value instanceof LocationStruct) return value.zone;
  throw wrongType(LOCATION.name, value);
}

/** A plain `int` is accepted too, since it may have been a constant. */
function nanosecondsOf(value: Value): bigint {
  if (typeof value === 'number') return BigInt(value);
  if (value instanceof Integer && value.goType === DURATION) return BigInt(value.value);
  throw wrongType(DURATION.name, value);
}

export function later({ instant, zone }: Time, nanoseconds: bigint): TimeStruct {
  return new TimeStruct({ instant: instant + nanoseconds, zone });
}

function duration(nanoseconds: bigint): Value {
  return new Integer(wrapInt64(clampDuration(nanoseconds)), 'int64', DURATION);
}

function enumeration(name: string, labels: string[], first: number): GoType {
  const label = (self: Value) => (self instanceof Integer && labels[Number(self.value) - first]) || '';
  return { name, methods: { String: fn(['any'], label) } };
}

const MONTH = enumeration('time.Month', MONTHS, 1);
const WEEKDAY = enumeration('time.Weekday', WEEKDAYS, 0);
const LOCATION: GoType = { name: '*time.Location', methods: { String: fn(['any'], (self) => zoneOf(self).name) } };

const inFloats = (unit: bigint) => fn(['any'], (self) => new Float(Number(nanosecondsOf(self)) / Number(unit)));
const inWholes = (unit: bigint) => fn(['any'], (self) => int64(wrapInt64(nanosecondsOf(self) / unit)));

const DURATION: GoType = {
  name: 'time.Duration',
  methods: {
    String: fn(['any'], (self) => formatDuration(nanosecondsOf(self))),
    Hours: inFloats(HOUR),
    Minutes: inFloats(MINUTE),
    Seconds: inFloats(SECOND),
    Milliseconds: inWholes(1_000_000n),
    Microseconds: inWholes(1000n),
    Nanoseconds: inWholes(1n),
    Abs: fn(['any'], (self) => duration(nanosecondsOf(self) * (nanosecondsOf(self) < 0n ? -1n : 1n))),
    Round: fn(['any', 'any'], (self, unit) => duration(roundDuration(nanosecondsOf(self), nanosecondsOf(unit)))),
    Truncate: fn(['any', 'any'], (self, unit) => {
      const [length, step] = [nanosecondsOf(self), nanosecondsOf(unit)];
      return duration(step > 0n ? length - (length % step) : length);
    }),
  },
};

const reader = (read: (clock: Reading) => Value) => fn(['any'], (self) => read(readClock(timeOf(self))));
const unix = (unit: bigint) => fn(['any'], (self) => int64(wrapInt64(floorDivide(timeOf(self).instant, unit))));
const inZone = (self: Value, zone: Zone) => new TimeStruct({ ...timeOf(self), zone });

function comparer(judge: (difference: bigint) => Value): GoFunction {
  return fn(['any', 'any'], (self, other) => judge(timeOf(self).instant - timeOf(other).instant));
}

function snapper(toNearest: boolean): GoFunction {
  return fn(['any', 'any'], (self, unit) => {
    const [time, step] = [timeOf(self), nanosecondsOf(unit)];
    const excess = step > 0n ? (time.instant - ZERO_TIME.instant) % step : 0n;
    return later(time, toNearest && step > 0n && 2n * excess >= step ? step - excess : -excess);
  });
}

const TIME: GoType = {
  name: 'time.Time',
  marshal: (self) => formatTime(timeOf(self), '2006-01-02T15:04:05.999999999Z07:00'),
  methods: {
    String: fn(['any'], (self) => formatTime(timeOf(self), '2006-01-02 15:04:05.999999999 -0700 MST')),
    Format: fn(['any', 'string'], (self, layout) => formatTime(timeOf(self), layout)),
    Year: reader((clock) => clock.year),
    Month: reader((clock) => new Integer(clock.month, 'int', MONTH)),
    Day: reader((clock) => clock.day),
    Hour: reader((clock) => clock.hour),
    Minute: reader((clock) => clock.minute),
    Second: reader((clock) => clock.second),
    Nanosecond: reader((clock) => clock.nanosecond),
    Weekday: reader((clock) => new Integer(clock.weekday, 'int', WEEKDAY)),
    YearDay: reader((clock) => clock.yearDay),
    Unix: unix(SECOND),
    UnixMilli: unix(1_000_000n),
    UnixMicro: unix(1000n),
    UnixNano: unix(1n),
    IsZero: fn(['any'], (self) => timeOf(self).instant === ZERO_TIME.instant),
    UTC: fn(['any'], (self) => inZone(self, UTC)),
    Local: fn(['any'], (self) => inZone(self, LOCAL)),
    In: fn(['any', 'any'], (self, location) => inZone(self, zoneOf(location))),
    Location: fn(['any'], (self) => new LocationStruct(timeOf(self).zone)),
    Add: fn(['any', 'any'], (self, length) => later(timeOf(self), nanosecondsOf(length))),
    AddDate: fn(['any', 'int', 'int', 'int'], (self, years, months, days) => {
      const clock = readClock(timeOf(self));
      const moved = { ...clock, year: clock.year + years, month: clock.month + months, day: clock.day + days };
      return new TimeStruct(timeAt(moved, timeOf(self).zone));
    }),
    Round: snapper(true),
    Truncate: snapper(false),
    Sub: comparer(duration),
    After: comparer((difference) => difference > 0n),
    Before: comparer((difference) => difference < 0n),
    Equal: comparer((difference) => difference === 0n),
    Compare: comparer((difference) => Math.sign(Number(difference))),
  },
};
