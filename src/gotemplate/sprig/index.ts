import type { FunctionTable } from '../functions.js';
import { encodingFunctions } from './encodings.js';
import { networkFunctions } from './environment.js';
import { listFunctions } from './lists.js';
import { logicFunctions } from './logic.js';
import { mapFunctions } from './maps.js';
import { mathFunctions } from './math.js';
import { pathFunctions } from './paths.js';
import { stringFunctions } from './strings.js';
import { versionFunctions } from './versions.js';
import { wordFunctions } from './words.js';

/** All of Sprig 3.3 but `env` and `expandenv`, which a set adds if its host has an environment. */
export const sprig: FunctionTable = {
  ...encodingFunctions,
  ...listFunctions,
  ...logicFunctions,
  ...mapFunctions,
  ...mathFunctions,
  ...networkFunctions,
  ...pathFunctions,
  ...stringFunctions,
  ...versionFunctions,
  ...wordFunctions,
};
