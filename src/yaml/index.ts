export { findChangedScalars } from './changed-scalars.js';
export type { YamlValue } from './emitter.js';
export { MAX_ALIAS_CHARACTERS, MAX_ALIAS_VALUES, MAX_YAML_DEPTH } from './limits.js';
export { type KeyLocator, type LocateOptions, locateKeys } from './locate.js';
export {
  type Dialect,
  parseHelmfileTree,
  parseHelmfileYaml,
  parseYaml,
  parseYamlDocuments,
  type YamlTree,
} from './parse.js';
export { OLD_BOOLEANS, type Scalar } from './scalar.js';
export type { YamlSource } from './syntax-error.js';
export { YamlTimestamp } from './timestamp.js';
export { toHelmfileYaml, toYaml, toYamlPretty } from './write.js';
