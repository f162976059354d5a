import { KeelsonError } from '../../core/errors.js';
import { FILE_MEMO_CHARACTERS, sharedMemo } from '../../core/memo.js';
import { locateKeys, parseYaml } from '../../yaml/index.js';
import { isTable, overlay, type Values } from './tree.js';

/** The dashes come before the look behind them, which is then not tried at every character. */
const SEPARATOR = /---(?<=(?:^|\n)---)(.*)/;

const parsed = sharedMemo<Values>(FILE_MEMO_CHARACTERS);

/** A values file as Helm reads it, its documents merged. The result is shared and must not be changed. */
export function parseValuesFile(text: string, file: string | undefined): Values {
  return parsed.get(text, () => {
    let values: Values | undefined;
    let firstLine = 1;
    // Helm reads line by line, so the last line gains the break that it may lack.
    const pieces = (text.endsWith('\n') ? text : `${text}\n`).split(SEPARATOR);
    for (const [index, piece] of pieces.entries()) {
      const refuse = (message: string, hint: string, line = firstLine) =>
        new KeelsonError('invalid-values', message, { file, line, hint });
      if (index % 2 === 1) {
        if (!/^\s*(#|$)/.test(piece)) throw refuse('only a comment may follow "---"', 'move the rest to the next line');
        continue;
      }
      const document = parseYaml(piece, { file, firstLine });
      if (isTable(document)) values = values ? overlay(values, document) : document;
      else if (document !== null) {
        const message = `values must be a map, but this is ${Array.isArray(document) ? 'a list' : 'a single value'}`;
        throw refuse(message, 'write lines of the form `key: value`', locateKeys(piece, { firstLine })([]));
      }
      if (index + 1 < pieces.length) firstLine += piece.split('\n').length - 1;
    }
    return values ?? {};
  });
}
