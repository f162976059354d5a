// undici is CommonJS: bundled, it has named exports only when imported statically. This file is what loads lazily.
export { Agent, ProxyAgent } from 'undici';
