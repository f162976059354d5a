import { groupBy } from '../../core/collections.js';
import { nearest } from '../../core/text/suggest.js';
import { HclError, locate } from '../../hcl/index.js';
import type { Definition, Root } from './hcl-definitions.js';

const WHERE_TO_DEFINE: Record<Root, string> = {
  hv: 'define it in a values block of an HCL file in the same list; hv does not see YAML values',
  local: 'define it in the locals block of this file',
};

/** The definitions of each name, with every name after those that it uses. */
export function inOrderOfUse(definitions: Definition[], root: Root): Map<string, Definition[]> {
  const byName = groupBy(definitions, ({ name }) => name);
  const ordered = new Map<string, Definition[]>();
  const enter = (name: string) => {
    const own = byName.get(name) ?? [];
    return { name, own, waiting: own.flatMap(({ source, uses }) => uses.map((use) => ({ ...use, source }))).reverse() };
  };
  const entered = new Set<string>();

  for (const start of byName.keys()) {
    // A list stands in for recursion, since a chain of names may be longer than the stack is deep.
    const trail = [enter(start)];
    entered.add(start);
    for (let current = trail.at(-1); current; current = trail.at(-1)) {
      const use = current.waiting.pop();
      if (!use) {
        ordered.set(current.name, current.own);
        trail.pop();
        continue;
      }
      if (ordered.has(use.name)) continue;
      if (!byName.has(use.name)) {
        const similar = nearest(use.name, byName.keys());
        const hint = similar === undefined ? WHERE_TO_DEFINE[root] : `did you mean ${root}.${similar}?`;
        throw locate(new HclError('this is not defined', hint, `${root}.${use.name}`).at(use.offset), use.source);
      }
      if (entered.has(use.name)) {
        const names = trail.map(({ name }) => name);
        const circle = [...names.slice(names.indexOf(use.name)), use.name].map((name) => `${root}.${name}`);
        const hint = `${root}.name is always the final value, so give the earlier one a name of its own`;
        throw locate(new HclError('a value depends on itself', hint, circle.join(' → ')).at(use.offset), use.source);
      }
      entered.add(use.name);
      trail.push(enter(use.name));
    }
  }
  return ordered;
}
