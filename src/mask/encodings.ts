import type { Span } from './spans.js';

const toBase64 = (bytes: Buffer) => bytes.toString('base64');
const hex = (character: string, digits: number) => character.charCodeAt(0).toString(16).padStart(digits, '0');
const HTML_ESCAPES: Record<string, string> = { '<': '&lt;', '>': '&gt;', '&': '&amp;', '"': '&#34;', "'": '&#39;' };

/** The ways in which templates, URLs and error messages spell a text. */
export function spellingsOf(text: string): string[] {
  const base64 = toBase64(Buffer.from(text));
  if (/^[\w.-]*$/.test(text)) return [text, base64];
  const escaped = (plain: string) => JSON.stringify(plain).slice(1, -1);
  const json = escaped(text);
  // The round trip mends a lone surrogate, which encodeURIComponent refuses.
  const url = encodeURIComponent(Buffer.from(text).toString());
  const goUrl = url.replace(/[!'()*]/g, (character) => `%${hex(character, 2).toUpperCase()}`);
  const goJson = json.replace(/[<>&\u2028\u2029]/g, (character) => `\\u${hex(character, 4)}`);
  const spellings = [
    ...[text, base64, json, goJson, escaped(json), escaped(goJson), url, goUrl],
    goUrl.replaceAll('%20', '+'),
    // Go's escaping of a path segment.
    goUrl.replace(/%(?:24|26|2B|3A|3D|40)/g, decodeURIComponent),
    text.replaceAll("'", "''"),
    text.replace(/[<>&"']/g, (character) => HTML_ESCAPES[character] ?? character),
  ];
  return [...new Set(spellings)];
}

/** What a text turns into as part of a longer base64 text: one form for each of the three places it can start at. */
export function base64FragmentsOf(text: string): string[] {
  const fragments = [0, 1, 2].map((offset) => {
    const bytes = Buffer.from(' '.repeat(offset) + text);
    // The characters at both ends also depend on the neighbours.
    return toBase64(bytes).slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
  return [...new Set(fragments.flatMap((fragment) => [fragment, fragment.replaceAll('+', '-').replaceAll('/', '_')]))];
}

/** A fragment's span with the characters at its ends that hold the first and last bits of the secret. */
export function widenFragment(text: string, { start, end }: Span): Span {
  const tail = /^[\w+/-]?={0,2}/.exec(text.slice(end, end + 3))?.[0] ?? '';
  return { start: /[\w+/-]/.test(text.charAt(start - 1)) ? start - 1 : start, end: end + tail.length };
}

const MIN_BASE64_RUN = 12;
const MIN_WRAPPED_LINE = 60;

/** The stretches of a squeezed text that may be base64, with those that were wrapped over lines joined. */
export function base64Runs(text: string): Span[] {
  const runs: Span[] = [];
  let wrapsAt = -1;
  for (const { 0: word, index } of text.matchAll(/[A-Za-z0-9+/]+={0,2}/g)) {
    const end = index + word.length;
    const last = runs.at(-1);
    if (last && index === wrapsAt + 1 && text[wrapsAt] === ' ') last.end = end;
    else if (word.length >= MIN_BASE64_RUN) runs.push({ start: index, end });
    wrapsAt = word.length >= MIN_WRAPPED_LINE && !word.endsWith('=') ? end : -1;
  }
  return runs;
}

/** The text that base64 stands for; `undefined` for other bytes. */
export function decodeBase64Text(encoded: string): string | undefined {
  const text = Buffer.from(encoded, 'base64').toString();
  return text.includes('\ufffd') ? undefined : text;
}
