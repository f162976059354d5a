/** Go's regular expressions. The bundler turns `require` into bundled code that is first evaluated when it is called. */
export function re2js(): typeof import('re2js') {
  return require('re2js');
}
