import type { FunctionTable } from '../functions.js';
import { certificateFunctions } from './certificates.js';
import { cryptoFunctions } from './crypto.js';
import { dateFunctions } from './dates.js';
import { encodingFunctions } from './encodings.js';
import { networkFunctions } from './environment.js';
import { listFunctions } from './lists.js';
import { logicFunctions } from './logic.js';
import { mapFunctions } from './maps.js';
import { mathFunctions } from './math.js';
import { pathFunctions } from './paths.js';
import { randomFunctions } from './random.js';
import { regexpFunctions } from './regexps.js';
import { stringFunctions } from './strings.js';
import { urlFunctions } from './urls.js';
import { versionFunctions } from './versions.js';
import { wordFunctions } from './words.js';

/** All of Sprig 3.3 but `env` and `expandenv`, which a set adds if its host has an environment. */
export const sprig: FunctionTable = {
  ...certificateFunctions,
  ...cryptoFunctions,
  ...dateFunctions,
  ...encodingFunctions,
  ...listFunctions,
  ...logicFunctions,
  ...mapFunctions,
  ...mathFunctions,
  ...networkFunctions,
  ...pathFunctions,
  ...randomFunctions,
  ...regexpFunctions,
  ...stringFunctions,
  ...urlFunctions,
  ...versionFunctions,
  ...wordFunctions,
};
