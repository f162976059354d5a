import type { Span } from './spans.js';

const toBase64 = (bytes: Buffer) => bytes.toString('base64');
const codeOf = (character: string, digits: number) => character.charCodeAt(0).toString(16).padStart(digits, '0');
const HTML_ESCAPES: Record<string, string> = { '<': '&lt;', '>': '&gt;', '&': '&amp;', '"': '&#34;', "'": '&#39;' };

/** The ways in which templates, URLs and error messages spell a text. */
export function spellingsOf(text: string): string[] {
  const base64 = toBase64(Buffer.from(text));
  // Values reach a template as floats, and Go prints a long one as `1.2345678e+07`.
  if (/^[1-9]\d{6,40}$/.test(text))
    return [
      text,
      base64,
      Number(text)
        .toExponential()
        .replace(/\+(\d)$/, '+0$1'),
    ];
  if (/^[\w.-]*$/.test(text)) return [text, base64];
  const escaped = (plain: string) => JSON.stringify(plain).slice(1, -1);
  const json = escaped(text);
  // Converting to bytes and back replaces a lone surrogate, which encodeURIComponent refuses.
  const url = encodeURIComponent(Buffer.from(text).toString());
  const goUrl = url.replace(/[!'()*]/g, (character) => `%${codeOf(character, 2).toUpperCase()}`);
  const goJson = json.replace(/[<>&\u2028\u2029]/g, (character) => `\\u${codeOf(character, 4)}`);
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

/** What `printf "%x"`, `sha1sum`, `sha256sum` and `sha512sum` make of a text. A digest lets anyone test guesses. */
export function hexFormsOf(text: string): string[] {
  // Loaded here, since a run without secrets may not need it at all.
  const { hash } = process.getBuiltinModule('node:crypto');
  return [Buffer.from(text).toString('hex'), ...['sha1', 'sha256', 'sha512'].map((algorithm) => hash(algorithm, text))];
}

/** Long enough for the hex form of any secret that is not trivial. */
export const HEX_RUN = /[\da-f]{8}[\da-f]*/g;

/**
 * How a text appears within a longer base64 text. There are three forms, since base64 encodes three bytes at a time.
 */
export function base64FragmentsOf(text: string): string[] {
  const fragments = [0, 1, 2].map((offset) => {
    const bytes = Buffer.from(' '.repeat(offset) + text);
    // The characters at both ends also depend on the neighbours.
    return toBase64(bytes).slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
  return [...new Set(fragments.flatMap((fragment) => [fragment, fragment.replaceAll('+', '-').replaceAll('/', '_')]))];
}

/** Widens a fragment's span by the characters at its ends, which hold the first and last bits of the secret. */
export function widenFragment(text: string, { start, end }: Span): Span {
  const tail = /^[\w+/-]?={0,2}/.exec(text.slice(end, end + 3))?.[0] ?? '';
  return { start: /[\w+/-]/.test(text.charAt(start - 1)) ? start - 1 : start, end: end + tail.length };
}

/** Matches base64 on one line, or wrapped over lines whose breaks `squeeze` has turned into spaces. */
const BASE64_RUN = /(?:(?:[A-Za-z0-9+/]{60,76} ){1,1000}[A-Za-z0-9+/]+|[A-Za-z0-9+/]{12}[A-Za-z0-9+/]*)={0,2}/g;

/** The spans that are base64 for some text, each with the decoded text. `text` must come from `squeeze`. */
export function decodedRuns(text: string): (Span & { decoded: string })[] {
  return [...text.matchAll(BASE64_RUN)]
    .map(({ 0: run, index }) => ({
      start: index,
      end: index + run.length,
      decoded: Buffer.from(run, 'base64').toString(),
    }))
    .filter(({ decoded }) => !decoded.slice(0, 8).includes('\ufffd'));
}

/** The text that base64 stands for; `undefined` for other bytes. */
export function decodeBase64Text(encoded: string): string | undefined {
  const text = Buffer.from(encoded, 'base64').toString();
  return text.includes('\ufffd') ? undefined : text;
}
