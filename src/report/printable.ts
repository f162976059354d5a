/** Control characters, and the marks that make a terminal or browser reorder what it shows. */
const UNPRINTABLE = /(?![\n\t])[\p{Cc}\u061c\u200e\u200f\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

export function escapeUnprintable(text: string, spell: (code: number) => string): string {
  return text.replace(UNPRINTABLE, (character) => spell(character.charCodeAt(0)));
}

/** Text from a cluster or a chart, with its control characters spelt out. Line breaks and tabs stay. */
export function printable(text: string): string {
  return escapeUnprintable(text, (code) =>
    code === 0x0d
      ? '\\r'
      : code > 0xff
        ? `\\u${code.toString(16).padStart(4, '0')}`
        : `\\x${code.toString(16).padStart(2, '0')}`,
  );
}

/** The same for text that must not start a line of its own. */
export function printableLine(text: string): string {
  return printable(text).replaceAll('\n', '\\n');
}

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
