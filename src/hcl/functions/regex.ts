import { re2js } from '../../core/formats/re2js.js';
import { HclError } from '../errors.js';
import { checkSize } from '../limits.js';
import { asString } from '../values/convert.js';
import { STRING } from '../values/types.js';
import { list, mapping, sizeOf, tuple, typeOf, type Value } from '../values/value.js';
import { type Functions, fn } from './define.js';

type GroupText = (group: number) => string | null;

export const regexFunctions: Functions = {
  regex: fn([asString, asString], (pattern, text) => {
    const { matcher, resultOf } = search(pattern, text);
    if (!matcher.find())
      throw new HclError('the pattern does not match', 'give a default with try(), or use regexall()');
    return resultOf((group) => matcher.group(group));
  }),
  regexall: fn([asString, asString], (pattern, text) => {
    const { matcher, resultOf } = search(pattern, text);
    const results: Value[] = [];
    for (let [lastEnd, size] = [-1, 0]; matcher.find(); lastEnd = matcher.end()) {
      // Go leaves out an empty match right after another match.
      if (matcher.end() === lastEnd) continue;
      const result = resultOf((group) => matcher.group(group));
      size += sizeOf(result);
      checkSize(size);
      results.push(result);
    }
    return list(results, typeOf(resultOf(() => '')));
  }),
};

/** A match gives its text, a tuple of its groups, or an object of its named groups. */
function search(pattern: string, text: string) {
  const compiled = compile(pattern);
  const named = Object.entries<number>(compiled.namedGroups());
  const count = compiled.groupCount();
  if (named.length > 0 && named.length < count) {
    throw new HclError('some groups have names and some do not', 'name all, or write the others as (?:…)');
  }
  const resultOf = (textOf: GroupText): Value => {
    const group = (index: number): Value => textOf(index) ?? { kind: 'null', type: STRING };
    if (named.length > 0) return mapping(named.map(([name, index]) => [name, group(index)]));
    return count === 0 ? group(0) : tuple(Array.from({ length: count }, (_, index) => group(index + 1)));
  };
  return { matcher: compiled.matcher(text), resultOf };
}

function compile(pattern: string) {
  const { RE2JS, RE2JSException } = re2js();
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    throw new HclError('the pattern is not valid', "use Go's syntax, with each backslash doubled");
  }
}
