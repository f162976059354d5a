import type { Json } from './json.js';

/** `undefined` for what is no JSON. The parser's own message is dropped, since it quotes text that may be secret. */
export function parseJson(text: string | Buffer): Json | undefined {
  try {
    return JSON.parse(text.toString());
  } catch {
    return undefined;
  }
}
