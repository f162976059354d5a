// js-yaml and Go disagree on some text that templates do produce. It is adjusted here to mean the same to both.

/** A dash with no value. The groups are what leads its line, and the indentation of the dash that comes next. */
const EMPTY_ITEM = /-(?=[ \t]*[#\r\n])(?<=^( *(?:- +)*)-)(?=(?:[ \t]+(?:#.*)?)?\r?\n(?:[ \t]*(?:#.*)?\r?\n)*( *)-\s)/gm;

/** Two private-use characters. As a whole value they stand for null; within a longer string they are taken out again. */
export const FILLER = '\ue5f1\uf7a3';

/** After an empty item, js-yaml takes the next item of an outer list for one of the inner list. So it gets a value. */
export function fillEmptyItems(text: string): string {
  return text.replace(EMPTY_ITEM, (dash, lead: string, nextIndent: string) =>
    nextIndent.length < lead.length ? `- ${FILLER}` : dash,
  );
}

/** Each repair costs another parse. */
export const MAX_REPAIRS = 200;

/** The text with the spot mended at which js-yaml gave up, if Go accepts what stands there. */
export function repairAt(text: string, position: number): string | undefined {
  const [before, rest] = [text.slice(0, position), text.slice(position)];
  const lead = before.slice(before.lastIndexOf('\n') + 1);
  // Go lets a block scalar's header stand right below its key, as `toYaml` of a string with `indent` leaves it.
  if (/^ *$/.test(lead) && /^[|>][-+\d]*(?:\s|$)/.test(rest)) {
    const above = before.trimEnd();
    const keyLine = above.slice(above.lastIndexOf('\n') + 1);
    const awaitsValue = /:(?: +[&!]\S+)*(?:\s+#.*)?$/.test(keyLine);
    if (awaitsValue && /^ *(?:- +)*/.exec(keyLine)?.[0].length === lead.length) return `${before} ${rest}`;
  }
  // To Go, the dash in `[cat, -]` is a string.
  return /^-[,\]}]/.test(rest) ? `${before}"-"${rest.slice(1)}` : undefined;
}
