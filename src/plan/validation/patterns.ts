import { attempt } from '../../core/errors.js';
import { re2js } from '../../core/formats/re2js.js';

/** Whether Go finds the pattern in the text. `undefined` for a pattern that it refuses. */
export function matchesPattern(text: string, pattern: string): boolean | undefined {
  return attempt(() => re2js().RE2JS.compile(pattern).matcher(text).find());
}
