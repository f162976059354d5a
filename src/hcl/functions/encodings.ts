import { asString } from '../values/convert.js';
import { decodeJson, encodeJson } from '../values/json.js';
import { decodeCsv } from './csv.js';
import { anyValue, type Functions, fn } from './define.js';
import { decodeYaml, encodeYaml } from './yaml.js';

export const encodingFunctions: Functions = {
  csvdecode: fn([asString], decodeCsv),
  jsondecode: fn([asString], decodeJson),
  jsonencode: fn([anyValue], encodeJson),
  yamldecode: fn([asString], decodeYaml),
  yamlencode: fn([anyValue], encodeYaml),
};
