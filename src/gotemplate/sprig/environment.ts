import { type ByteString, fromText, toText } from '../bytes.js';
import { type CallContext, type FunctionTable, fn } from '../functions.js';

const REFERENCE = /\$(?:\{([^}]*)\}|\{|([*#$@!?\-\d]|\w+))/g;

function variable(name: ByteString, { host }: CallContext): ByteString {
  return fromText(host.env?.(toText(name)) ?? '');
}

/** These exist only where the host has an environment. */
export const environmentFunctions: FunctionTable = {
  env: fn(['string'], variable),
  expandenv: fn(['string'], (text, context) =>
    text.replace(REFERENCE, (_all, braced?: string, bare?: string) => {
      const name = braced ?? bare;
      return name ? variable(name, context) : '';
    }),
  ),
};

export const networkFunctions: FunctionTable = {
  getHostByName: fn(['string'], (name, { host }) => fromText(host.resolveHost?.(toText(name)) ?? '')),
};
