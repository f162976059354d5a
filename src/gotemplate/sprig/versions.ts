import {
  type Constraint,
  compareVersions,
  formatVersion,
  parseConstraint,
  parseVersion,
  satisfies,
  type Version,
} from '../../core/formats/semver.js';
import { memoize } from '../../core/memo.js';
import { wrongType } from '../arguments.js';
import { type ByteString, toText } from '../bytes.js';
import { CallError } from '../errors.js';
import { type FunctionTable, fn } from '../functions.js';
import { type GoType, Integer, narrow, Struct, type Value } from '../values.js';

class VersionStruct extends Struct {
  constructor(
    type: GoType,
    readonly version: Version,
  ) {
    super(type);
  }

  override identity(): string {
    return this.version.original;
  }
}

function versionOf(value: Value): Version {
  if (value instanceof VersionStruct) return value.version;
  throw wrongType(POINTER.name, value);
}

const readVersion = memoize((text: ByteString): Version => {
  const version = parseVersion(text);
  if (version) return version;
  throw new CallError(`invalid semantic version "${toText(text)}"`, 'a version looks like 1.2.3 or v1.2.3-rc.1');
});

const readConstraint = memoize((text: ByteString): Constraint => {
  const constraint = parseConstraint(text);
  if (constraint) return constraint;
  throw new CallError(`improper constraint "${toText(text)}"`, 'a constraint looks like ">=1.2.0-0" or "^1.2"');
});

function edited(version: Version, change: Partial<Version>): Value {
  const prefix = version.original.startsWith('v') ? 'v' : '';
  return new VersionStruct(PLAIN, readVersion(prefix + formatVersion({ ...version, ...change })));
}

const getter = (read: (version: Version) => Value) => fn(['any'], (self) => read(versionOf(self)));
const part = (name: 'major' | 'minor' | 'patch') => getter((version) => new Integer(narrow(version[name]), 'uint64'));
const comparer = (judge: (order: number) => Value) =>
  fn(['any', 'any'], (self, other) => judge(compareVersions(versionOf(self), versionOf(other))));
const RELEASE = { prerelease: '', metadata: '' };

const PLAIN: GoType = {
  name: 'semver.Version',
  marshal: (value) => formatVersion(versionOf(value)),
  methods: {
    String: getter(formatVersion),
    Major: part('major'),
    Minor: part('minor'),
    Patch: part('patch'),
    Prerelease: getter((version) => version.prerelease),
    Metadata: getter((version) => version.metadata),
    IncMajor: getter((version) => edited(version, { ...RELEASE, major: version.major + 1n, minor: 0n, patch: 0n })),
    IncMinor: getter((version) => edited(version, { ...RELEASE, minor: version.minor + 1n, patch: 0n })),
    IncPatch: getter((version) =>
      edited(version, { ...RELEASE, patch: version.patch + (version.prerelease ? 0n : 1n) }),
    ),
    SetPrerelease: fn(['any', 'string'], (self, prerelease) => edited(versionOf(self), { prerelease })),
    SetMetadata: fn(['any', 'string'], (self, metadata) => edited(versionOf(self), { metadata })),
  },
};

const POINTER: GoType = {
  ...PLAIN,
  name: '*semver.Version',
  methods: {
    ...PLAIN.methods,
    Original: getter((version) => version.original),
    Compare: comparer((order) => order),
    Equal: comparer((order) => order === 0),
    LessThan: comparer((order) => order < 0),
    LessThanEqual: comparer((order) => order <= 0),
    GreaterThan: comparer((order) => order > 0),
    GreaterThanEqual: comparer((order) => order >= 0),
  },
};

export const versionFunctions: FunctionTable = {
  semver: fn(['string'], (text) => new VersionStruct(POINTER, readVersion(text))),
  semverCompare: fn(['string', 'string'], (constraint, text) =>
    satisfies(readVersion(text), readConstraint(constraint)),
  ),
};
