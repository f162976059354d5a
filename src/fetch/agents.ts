// undici is CommonJS, so in the bundle it has named exports only if it is imported statically. To load it lazily, this
// file is imported dynamically instead.
export { Pool } from 'undici';
