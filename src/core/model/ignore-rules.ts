// Ignore rules as text: in a flag, and in an annotation.
import { parsePath } from '../data/field-path.js';
import { KeelsonError } from '../errors.js';
import type { IgnoreRule } from './settings.js';

const MEMBER = /^(kind|name|path|manager)=(.+)$/s;
/** Text up to a comma or a line break. A path has its own commas, but only within square brackets. */
const ENTRY = /(?:\[(?:"(?:\\.|[^"\\])*"|[^\]"[])*\]|[^,\n])+/g;

function entriesOf(text: string): string[] {
  return (text.match(ENTRY) ?? []).map((entry) => entry.trim()).filter(Boolean);
}

/** One rule, as in `kind=Deployment,path=spec.replicas`. */
export function parseIgnoreFlag(text: string): IgnoreRule {
  const refuse = (fault: string) =>
    new KeelsonError('bad-flag', `--ignore ${JSON.stringify(text)} ${fault}`, {
      hint: 'give kind, name, path or manager, as in --ignore kind=Deployment,path=spec.replicas; repeat the flag for each rule',
    });
  const rule: Record<string, string> = {};
  for (const entry of entriesOf(text)) {
    const [, member, value] = MEMBER.exec(entry) ?? [];
    if (!member || !value) throw refuse(`cannot be read at ${JSON.stringify(entry)}`);
    if (member in rule) throw refuse(`gives ${member} twice`);
    rule[member] = member === 'path' ? checkedPath(value) : value;
  }
  // An unset variable in a script must not come to mean every field of every object.
  if (Object.keys(rule).length === 0) throw refuse('is empty');
  return rule;
}

/** A rule for each entry, which is a path or `manager=NAME`. */
export function parseIgnoreAnnotation(text: string): IgnoreRule[] {
  return entriesOf(text).map((entry) => {
    const [, member, value = entry] = MEMBER.exec(entry) ?? [];
    return member === 'manager' ? { manager: value } : { path: checkedPath(member === 'path' ? value : entry) };
  });
}

/** A JSON pointer or a JSONPath would be read as a key that no object has, and so would ignore nothing. */
function checkedPath(path: string): string {
  if (!/^\.?[A-Za-z_*][\w-]*(?:$|[.[])|^\[/.test(path)) {
    throw new KeelsonError('invalid-path', `${JSON.stringify(path)} is not a path`, {
      hint: 'write it as plans do, as in spec.replicas or metadata.labels["example.com/team"]',
    });
  }
  parsePath(path);
  return path;
}
