// js-yaml and go-yaml disagree on some YAML that real templates produce. We adjust such text so that js-yaml reads it
// as go-yaml does.

/** A dash with no value. The groups capture the text before it on its line, and the indentation of the next dash. */
const EMPTY_ITEM = /-(?=[ \t]*[#\r\n])(?<=^( *(?:- +)*)-)(?=(?:[ \t]+(?:#.*)?)?\r?\n(?:[ \t]*(?:#.*)?\r?\n)*( *)-\s)/gm;

/** Two private-use characters. As a whole value they stand for null; within a longer string they are taken out again. */
export const FILLER = '\ue5f1\uf7a3';

/**
 * After an empty item, js-yaml puts the next item of an outer list into the inner list. Giving the empty item a value
 * prevents that.
 */
export function fillEmptyItems(text: string): string {
  return text.replace(EMPTY_ITEM, (dash, lead: string, nextIndent: string) =>
    nextIndent.length < lead.length ? `- ${FILLER}` : dash,
  );
}

/** Each repair costs another parse. */
export const MAX_REPAIRS = 200;

/** Fixes the text at the position where js-yaml failed. Gives `undefined` if go-yaml would fail there too. */
export function repairAt(text: string, position: number): string | undefined {
  const [before, rest] = [text.slice(0, position), text.slice(position)];
  const lead = before.slice(before.lastIndexOf('\n') + 1);
  // go-yaml allows a block scalar's `|` or `>` right below its key. `toYaml` of a string, followed by `indent`,
  // produces that.
  if (/^ *$/.test(lead) && /^[|>][-+\d]*(?:\s|$)/.test(rest)) {
    const above = before.trimEnd();
    const keyLine = above.slice(above.lastIndexOf('\n') + 1);
    const awaitsValue = /:(?: +[&!]\S+)*(?:\s+#.*)?$/.test(keyLine);
    if (awaitsValue && /^ *(?:- +)*/.exec(keyLine)?.[0].length === lead.length) return `${before} ${rest}`;
  }
  // To Go, the dash in `[cat, -]` is a string.
  return /^-[,\]}]/.test(rest) ? `${before}"-"${rest.slice(1)}` : undefined;
}
