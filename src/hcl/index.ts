export { HclError, inSource, locate, type Source } from './errors.js';
export { evaluateExpression } from './evaluate/evaluate.js';
export { Budget, checkSize } from './limits.js';
export { parseHcl } from './syntax/body.js';
export { type Reference, referencesOf } from './syntax/references.js';
export type { Attribute, Block } from './syntax/tree.js';
export { type Plain, toPlain } from './values/json.js';
export { numberToFloat } from './values/number-text.js';
export { isMapping, isNull, mapping, NULL, sizeOf, stringsOf, type Value } from './values/value.js';
