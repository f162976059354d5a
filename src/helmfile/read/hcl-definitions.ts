import {
  type Attribute,
  type Block,
  HclError,
  locate,
  parseHcl,
  type Reference,
  referencesOf,
  type Source,
} from '../../hcl/index.js';

/** The name through which expressions reach the settings of `values` blocks, or those of a `locals` block. */
export type Root = 'hv' | 'local';

export interface Definition extends Attribute {
  source: Source;
  /** The other definitions of its own kind that it refers to. */
  uses: { name: string; offset: number }[];
}

export interface HclFile {
  source: Source;
  locals: Definition[];
  values: Definition[];
}

const LAYOUT = 'an HCL file holds `values { … }` blocks and at most one `locals { … }` block, with no labels';

export function readHclFile(source: Source): HclFile {
  const { attributes, blocks } = parseHcl(source);
  const refuse = (offset: number, ...error: ConstructorParameters<typeof HclError>) =>
    locate(new HclError(...error).at(offset), source);

  const [stray] = attributes;
  if (stray) throw refuse(stray.offset, 'this setting is outside a block', LAYOUT, stray.name);
  for (const {
    type,
    labels,
    offset,
    blocks: [inner],
  } of blocks) {
    if (type !== 'values' && type !== 'locals') throw refuse(offset, 'there is no such block', LAYOUT, type);
    if (labels.length > 0) throw refuse(offset, 'this block takes no label', LAYOUT);
    if (inner) throw refuse(inner.offset, 'a block cannot be nested here', 'write `name = { … }`', inner.type);
  }
  const ofType = (wanted: string) => blocks.filter(({ type }) => type === wanted);
  const [, second] = ofType('locals');
  if (second) throw refuse(second.offset, 'this is a second locals block', 'move its settings into the first');

  const usesOf = ({ root, attribute, offset }: Reference, own: Root): Definition['uses'] => {
    if (root === own && attribute !== undefined) return [{ name: attribute, offset }];
    if (root === own) throw refuse(offset, `${own} must be followed by a dot and a name`, `write ${own}.name`);
    if (root === 'local') return [];
    if (root === 'hv') throw refuse(offset, 'a local cannot use hv', 'move this setting into a values block');
    throw refuse(offset, 'there is no such variable', 'write hv.name or local.name, or put text in quotes', root);
  };
  const definitionsIn = (chosen: Block[], own: Root) =>
    chosen
      .flatMap((block) => block.attributes)
      .map((attribute) => {
        const uses = referencesOf(attribute.expression).flatMap((reference) => usesOf(reference, own));
        return { ...attribute, source, uses };
      });
  return { source, locals: definitionsIn(ofType('locals'), 'local'), values: definitionsIn(ofType('values'), 'hv') };
}
