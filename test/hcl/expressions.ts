import { readFileSync } from 'node:fs';

export const EXPRESSIONS = readFileSync(new URL('../fixtures/hcl/expressions.txt', import.meta.url), 'utf8')
  .split(/\n(?!\|)/)
  .filter((line) => line !== '' && !line.startsWith('#'))
  .map((line) => ({ fails: line.startsWith('!'), text: line.replace(/^!/, '').replaceAll('\n|', '\n') }));
