import { KeelsonError } from '../core/errors.js';
import { findEncodingFault } from '../core/system/text-file.js';
import { type ByteString, isAscii, toBuffer, toText } from './bytes.js';

/** What the template `file` printed, as text. Unlike `toText`, it fails rather than replace a byte. */
export function outputToText(output: ByteString, file: string): string {
  if (isAscii(output) && !output.includes('\0')) return output;
  const text = toText(output);
  const fault = findEncodingFault(toBuffer(output), text);
  if (!fault) return text;
  const message = `line ${fault.line} of the template's output is not valid UTF-8 text: ${fault.cause}`;
  throw new KeelsonError('bad-encoding', message, {
    file,
    hint: 'save the template and the files that it reads as UTF-8, and pass binary data through b64enc',
  });
}
