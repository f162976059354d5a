import { fromText, TemplateSet, toText } from '../../gotemplate/index.js';

/** The release name that Helm's `--name-template` gives. The template has Sprig's functions, and no data. */
export function nameFromTemplate(text: string): string {
  const set = new TemplateSet({ host: { env: (name) => process.env[name] } });
  set.add('--name-template', fromText(text));
  return toText(set.execute('--name-template', null));
}
