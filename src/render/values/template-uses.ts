/** A place where a template names a value, whether or not that code runs. */
export interface ValueUse {
  keys: string[];
  /** Whether `keys` starts at `.Values`. Otherwise it is the tail of a path whose start is not known. */
  rooted: boolean;
  /**
   * `tested`: only its truth or single keys matter. `dumped`: all its keys are written out. `passed`: a function gets
   * it.
   */
  how: 'tested' | 'passed' | 'dumped';
}

export interface TemplateUses {
  uses: ValueUse[];
  /** The words in string literals, which `index`, `get` and `dig` may use as keys. */
  words: Set<string>;
}

type Place = Pick<ValueUse, 'keys' | 'rooted'>;

const ACTION = /\{\{-?\s*(?:\/\*[\s\S]*?\*\/\s*-?|((?:"(?:[^"\\\n]|\\.)*"|`[^`]*`|[^"`{}]|\}(?!\}))*))\}\}/g;
const TOKEN = /"((?:[^"\\\n]|\\.)*)"|`([^`]*)`|(\)|\$\w*)?((?:\.[\p{L}_][\p{L}\d_]*)+)|(\$\w*|(?<!\d)\.)/gu;
const DUMPS =
  /(?<![.\w])(range|(must)?[tT]o(Yaml|Json|Toml|Pretty|Raw)\w*|(must)?[mM]erge\w*|omit|keys|values|\w*[dD]eepCopy)\b|tplvalues|render/;
const UNKNOWN: Place = { keys: [], rooted: false };

/**
 * Finds the values that template text could read, following `with` and variables. It reads the text and not a
 * syntax tree, since values and chart files that go through `tpl` need not parse.
 */
export function findTemplateUses(sources: Iterable<string>): TemplateUses {
  const found: TemplateUses = { uses: [], words: new Set() };
  for (const source of sources) scan(source, found);
  return found;
}

function scan(source: string, { uses, words }: TemplateUses): void {
  const dots: Place[] = [];
  const variables = new Map<string, Place>();
  for (const [, body = ''] of source.matchAll(ACTION)) {
    const [, otherwise, keyword = '', declared = '', rest = ''] =
      /^(else\b\s*)?(?:(if|with|range|define|block|end)\b\s*)?(?:((?:\$\w+\s*,\s*)?\$\w+)\s*:?=\s*)?([\s\S]*)/.exec(
        body,
      ) ?? [];
    if (otherwise || keyword === 'end') dots.pop();
    const dot = dots.at(-1) ?? UNKNOWN;
    const pipeline = rest.replace(/\s-$/, '').trim();

    const places: Place[] = [];
    for (const [, quoted, raw, start, fields = '', alone] of pipeline.matchAll(TOKEN)) {
      const literal = quoted ?? raw;
      if (literal !== undefined) {
        for (const word of [literal, ...literal.split(/[^\w-]+/)]) words.add(word);
        continue;
      }
      const head = start ?? alone ?? '.';
      const base = head === '.' ? dot : (variables.get(head) ?? UNKNOWN);
      const keys = [...base.keys, ...fields.split('.').slice(1)];
      const root = keys.lastIndexOf('Values');
      places.push(root === -1 ? { keys, rooted: base.rooted } : { keys: keys.slice(root + 1), rooted: true });
    }

    const sole = /^[$.][\w.]*$/.test(pipeline) && keyword !== 'range' ? places[0] : undefined;
    const isTest = (keyword === 'if' && !declared) || (sole && (keyword === 'with' || declared));
    const how = keyword === 'range' || DUMPS.test(pipeline) ? 'dumped' : isTest ? 'tested' : 'passed';
    for (const place of places) uses.push({ ...place, how });

    for (const name of declared.match(/\$\w+/g) ?? []) {
      // A variable that is assigned twice may be either value, so both count as handed on.
      const earlier = variables.get(name);
      if (earlier && !body.includes(':='))
        uses.push(...[earlier, ...places].map((place) => ({ ...place, how: 'dumped' as const })));
      variables.set(name, sole ?? UNKNOWN);
    }
    if (keyword === 'if' || (otherwise && !keyword)) dots.push(dot);
    else if (keyword && keyword !== 'end') dots.push((keyword === 'with' && sole) || UNKNOWN);
  }
}
