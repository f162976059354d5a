import { type GoYamlVersion, resolveScalar, type Scalar } from './scalar.js';
import { YamlTimestamp } from './timestamp.js';

const BASE64 = /^[A-Za-z\d+/]*={0,2}$/;

/** The value of a scalar with an explicit tag, or `undefined` if the two disagree. Go ignores tags it does not know. */
export function resolveTagged(text: string, tag: string, version: GoYamlVersion): Scalar | undefined {
  const value = resolveScalar(text, version);
  switch (tag) {
    case 'tag:yaml.org,2002:null':
      return value === null ? value : undefined;
    case 'tag:yaml.org,2002:bool':
      return typeof value === 'boolean' ? value : undefined;
    case 'tag:yaml.org,2002:int':
      return typeof value === 'bigint' ? value : undefined;
    case 'tag:yaml.org,2002:float':
      return typeof value === 'bigint' || typeof value === 'number' ? Number(value) : undefined;
    case 'tag:yaml.org,2002:timestamp':
      return value instanceof YamlTimestamp ? value.text : undefined;
    case 'tag:yaml.org,2002:binary': {
      const encoded = text.replace(/[\r\n]/g, '');
      return encoded.length % 4 === 0 && BASE64.test(encoded) ? Buffer.from(encoded, 'base64').toString() : undefined;
    }
    default:
      return text;
  }
}
