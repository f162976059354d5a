import { dateFunctions } from './dates.js';
import type { HclFunction } from './define.js';
import { encodingFunctions } from './encodings.js';
import { formatFunctions } from './format.js';
import { listFunctions } from './lists.js';
import { mapFunctions } from './maps.js';
import { networkFunctions } from './networks.js';
import { numberFunctions } from './numbers.js';
import { regexFunctions } from './regex.js';
import { setFunctions } from './sets.js';
import { stringFunctions } from './strings.js';

/** `try` and `can` are not here, since they take expressions and not values. */
export const FUNCTIONS: ReadonlyMap<string, HclFunction> = new Map(
  Object.entries({
    ...dateFunctions,
    ...encodingFunctions,
    ...formatFunctions,
    ...listFunctions,
    ...mapFunctions,
    ...networkFunctions,
    ...numberFunctions,
    ...regexFunctions,
    ...setFunctions,
    ...stringFunctions,
  }),
);
