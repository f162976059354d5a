import picocolors from 'picocolors';
import type { Tone } from './words.js';

type Paint = (text: string) => string;

export type Palette = Record<Tone | 'strong' | 'marked' | 'path', Paint>;

export function createPalette(color: boolean): Palette {
  const colors = picocolors.createColors(color);
  const unlessEmpty = (paint: Paint) => (text: string) => text && paint(text);
  return {
    add: unlessEmpty(colors.green),
    change: unlessEmpty(colors.yellow),
    remove: unlessEmpty(colors.red),
    drift: unlessEmpty(colors.magenta),
    quiet: unlessEmpty(colors.dim),
    path: unlessEmpty(colors.cyan),
    strong: unlessEmpty(colors.bold),
    marked: unlessEmpty((text) => colors.bold(colors.underline(text))),
  };
}
