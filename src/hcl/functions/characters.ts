const segmenter = new Intl.Segmenter('en');

/** Each step of the segmenter takes time in proportion to its whole text, so it gets a little at a time. */
const WINDOW = 256;

/** HCL counts characters as a reader does, so a flag or a letter with its accents is one. */
export function charactersOf(text: string): string[] {
  if (!/[^\n -~]/.test(text)) return text.split('');
  const characters: string[] = [];
  for (let start = 0, size = WINDOW; start < text.length; ) {
    const found = Array.from(segmenter.segment(text.slice(start, start + size)), ({ segment }) => segment);
    // The window may end within a character, even within one of its code points.
    const whole = start + size < text.length ? found.slice(0, -2) : found;
    size = whole.length === 0 ? size * 2 : WINDOW;
    for (const character of whole) {
      characters.push(character);
      start += character.length;
    }
  }
  return characters;
}
