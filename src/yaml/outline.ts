import { DIALECTS, type Dialect } from './parse.js';
import type { NodeObserver } from './read-options.js';
import { readDocuments } from './reader.js';
import type { YamlSource } from './syntax-error.js';

/** The position of one value in the text. For a member of a map, it is the position of the key. */
export interface Outline {
  line: number;
  column: number;
  /** The value as typed, if it is an unquoted scalar. */
  plain?: string;
  /** The key as typed, if it is unquoted. */
  plainKey?: string;
  members?: Map<string | number, Outline>;
}

interface Node extends Outline {
  children: Node[];
  value?: unknown;
  key?: string;
}

/** The outline of each document. */
export function outlineDocuments(text: string, dialect: Dialect, source: YamlSource = {}): Outline[] {
  const root: Node = { line: 1, column: 1, children: [] };
  let open = [root];
  const observer: NodeObserver = {
    start() {
      root.children = [];
      open = [root];
    },
    open({ line, position, lineStart }) {
      open.push({ line: line + (source.firstLine ?? 1), column: position - lineStart + 1, children: [] });
    },
    close({ kind, result }, { plain, key }) {
      const node = open.pop() ?? root;
      const [first] = node.children;
      // The parser first tries to read a block's content as a key, which can wrap a value in a second node with the
      // same value.
      const isWrapper = first !== undefined && first.key === undefined && first.value === result;
      if (isWrapper) Object.assign(node, { plain: first.plain, members: first.members });
      else Object.assign(node, { plain, key, members: membersOf(kind, result, node.children) });
      node.value = result;
      open.at(-1)?.children.push(node);
    },
  };
  readDocuments(text, { ...source, version: DIALECTS[dialect].version, convert: (value) => value, observer });
  return root.children;
}

function membersOf(kind: string | null, value: unknown, children: Node[]): Outline['members'] {
  const members = new Map<string | number, Outline>();
  if (kind === 'sequence' && Array.isArray(value)) {
    let next = 0;
    // An item with nothing after its dash has no node.
    for (const [index, item] of value.entries()) {
      const child = children[next];
      if (child && Object.is(child.value, item)) members.set(index, children[next++] ?? child);
    }
  } else if (kind === 'mapping') {
    for (const [index, { key, line, column, plain: plainKey }] of children.entries()) {
      if (key === undefined) continue;
      const member = children[index + 1]?.key === undefined ? children[index + 1] : undefined;
      members.set(key, { line, column, plainKey, plain: member?.plain, members: member?.members });
    }
  }
  return members.size > 0 ? members : undefined;
}
