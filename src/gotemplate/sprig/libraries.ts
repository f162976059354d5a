// The engine is synchronous, so it cannot await an import. The bundler turns each `require` into bundled code that
// is first evaluated when it is called.

export function nodeCrypto(): typeof import('node:crypto') {
  return process.getBuiltinModule('node:crypto');
}

export function nodeNet(): typeof import('node:net') {
  return process.getBuiltinModule('node:net');
}

export function bcryptjs(): typeof import('bcryptjs') {
  return require('bcryptjs');
}
