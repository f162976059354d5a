/** How deep maps and lists may nest, in reading and in writing. */
export const MAX_YAML_DEPTH = 500;

/** How many keys and values one text may hold. Each takes far more memory than its few characters. */
export const MAX_YAML_NODES = 2_000_000;

/** How many values aliases and merges may add to one text. */
export const MAX_ALIAS_VALUES = 1_000_000;

/** How many characters of strings aliases may add to one text. */
export const MAX_ALIAS_CHARACTERS = 64 * 1024 * 1024;
