import { escapeHtml, printable } from '../printable.js';

/** HTML that is known to be safe. Only `html` makes it from text. */
export class Markup {
  constructor(readonly source: string) {}
}

type Content = Markup | string | number | false | undefined | Content[];

/** A template in which every string is escaped, so that no call can forget to. */
export function html(template: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(template.reduce((source, literal, index) => source + sourceOf(contents[index - 1]) + literal));
}

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(sourceOf).join('');
  return content === false || content === undefined ? '' : escapeHtml(printable(String(content)));
}
