import { readFileSync } from 'node:fs';
import path from 'node:path';

interface Module {
  declarations: Map<string, string[]>;
  /** Imported and re-exported names, by the name they have here. */
  links: Map<string, { file: string; name: string }>;
  exported: Set<string>;
  stars: string[];
}

/** Splits a declaration file as the compiler writes it, with each statement starting in the first column. */
function readModule(file: string): Module {
  const module: Module = { declarations: new Map(), links: new Map(), exported: new Set(), stars: [] };
  for (const statement of readFileSync(file, 'utf8').split(/\n(?=[a-z])/)) {
    const from = /from '(\..*)\.js';$/.exec(statement.trim())?.[1];
    const target = from && path.join(path.dirname(file), `${from}.d.ts`);
    const listed = /^(?:import|export)(?: type)? \{(.*?)\}/s.exec(statement)?.[1];
    const declared = /^(?:export )?(?:declare )?(?:interface|type|function|class|const) (\w+)/.exec(statement)?.[1];
    const names =
      listed?.split(',').map((entry) =>
        entry
          .trim()
          .replace(/^type /, '')
          .split(' as '),
      ) ?? [];
    if (target && /^export (type )?\* from/.test(statement)) module.stars.push(target);
    for (const [name, alias = name] of names.filter(([first]) => first)) {
      if (target) module.links.set(alias, { file: target, name });
      if (statement.startsWith('export')) module.exported.add(alias);
    }
    const namespace = /^export (?:type )?\* as (\w+)/.exec(statement)?.[1];
    if (namespace) module.exported.add(namespace);
    if (!declared) continue;
    module.declarations.set(declared, [...(module.declarations.get(declared) ?? []), statement.trim()]);
    if (statement.startsWith('export')) module.exported.add(declared);
  }
  return module;
}

/** The names that an entry exports, then the declarations of all that they reach. Generated kinds are left out. */
export function describePublicApi(entry: string): string {
  const modules = new Map<string, Module>();
  const moduleAt = (file: string) => modules.get(file) ?? modules.set(file, readModule(file)).get(file);
  const exportsOf = (file: string) => [...moduleAt(file).exported, ...moduleAt(file).stars.flatMap(exportsOf)];
  const seen = new Set<string>();
  const found: [name: string, text: string][] = [];

  function reach(file: string, name: string): void {
    if (seen.has(`${file}#${name}`) || file.includes(`${path.sep}generated${path.sep}`)) return;
    seen.add(`${file}#${name}`);
    const { declarations, links, stars } = moduleAt(file);
    const text = declarations.get(name)?.join('\n');
    const link = links.get(name);
    if (text) found.push([name, text.replace(/^(export )?(declare )?/gm, '')]);
    for (const word of text?.match(/\b[A-Za-z_]\w*\b(?!\??[:(])|(?<=\[|\? )\w+/g) ?? []) reach(file, word);
    if (link) reach(link.file, link.name);
    if (!text && !link) for (const star of stars.filter((one) => exportsOf(one).includes(name))) reach(star, name);
  }

  const names = [...new Set(exportsOf(entry))].sort();
  for (const name of names) reach(entry, name);
  const texts = found.sort(([a], [b]) => (a < b ? -1 : Number(a > b))).map(([, text]) => text);
  return `${[...names.map((name) => `export ${name}`), '', ...texts].join('\n')}\n`;
}
