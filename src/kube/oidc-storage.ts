// The tokens of an `oidc` auth provider in their kubeconfig file. Nothing else is ever written to a kubeconfig.
import { rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { type Json, type JsonObject, jsonEqual, objectAt, objectsAt } from '../core/data/json.js';
import { attempt, messageOf, systemCodeOf } from '../core/errors.js';
import { pause } from '../core/system/abort.js';
import { readTextFile } from '../core/system/text-file.js';
import { parseYaml, toYaml } from '../yaml/index.js';
import type { OidcProvider, OidcTokens } from './access.js';
import { readOidcTokens, textAt } from './kubeconfig-entries.js';

const LOCK_TRIES = 20;
const LOCK_PAUSE_MS = 100;

export function savedTokens(provider: OidcProvider): OidcTokens | undefined {
  const saved = attempt(() => readProvider(provider));
  return saved && readOidcTokens(saved.config);
}

/** Returns the reason if they could not be saved. */
export async function saveTokens(provider: OidcProvider, tokens: OidcTokens): Promise<string | undefined> {
  const { file } = provider.entry;
  try {
    await whileLocked(file, () => {
      const saved = readProvider(provider);
      if (!saved) throw new Error('it no longer holds this user, or is no regular file');
      const text = withTokens(saved, tokens);
      // In place, as kubectl writes it, so that the file keeps its owner, its mode and any link or mount to it.
      writeFileSync(file, text, { flag: 'r+' });
      truncateSync(file, Buffer.byteLength(text));
    });
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

interface SavedProvider {
  text: string;
  document: Json;
  /** The part of `document` that holds the tokens. */
  config: JsonObject;
}

function readProvider({ entry: { file, name }, issuer, clientId }: OidcProvider): SavedProvider | undefined {
  // A pipe can be read only once.
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return undefined;
  const text = readTextFile(file, 'kubeconfig');
  const document = parseYaml(text, { file }) ?? {};
  const user = objectsAt(document, 'users').find((item) => textAt(item, 'name') === name);
  const config = objectAt(user, 'user', 'auth-provider', 'config');
  const isSame = textAt(config, 'idp-issuer-url') === issuer && textAt(config, 'client-id') === clientId;
  return config && isSame ? { text, document, config } : undefined;
}

/** Edits the text, which keeps its comments and layout. If that changes anything else, it is written anew. */
function withTokens(
  { text, document, config }: SavedProvider,
  { idToken = '', refreshToken = '' }: OidcTokens,
): string {
  const old = readOidcTokens(config);
  Object.assign(config, { 'id-token': idToken, 'refresh-token': refreshToken });
  const replace = (within: string, before: string | undefined, after: string) =>
    before ? within.replace(before, () => after) : within;
  const withIdToken = old.idToken
    ? replace(text, old.idToken, idToken)
    : text.replace(/^( +)refresh-token:.*?(\r?\n|$)/gm, (line, indent, end) =>
        line.includes(old.refreshToken ?? '') ? `${indent}id-token: ${idToken}${end || '\n'}${line}` : line,
      );
  const edited = replace(withIdToken, old.refreshToken, refreshToken);
  return jsonEqual(
    attempt(() => parseYaml(edited)),
    document,
  )
    ? edited
    : `${toYaml(document).trimEnd()}\n`;
}

/** Takes the lock file that kubectl takes. */
async function whileLocked(file: string, write: () => void): Promise<void> {
  const lock = `${file}.lock`;
  for (let tries = 1; ; tries++) {
    try {
      writeFileSync(lock, '', { flag: 'wx' });
      break;
    } catch (error) {
      if (systemCodeOf(error) !== 'EEXIST' || tries === LOCK_TRIES) throw error;
      await pause(LOCK_PAUSE_MS);
    }
  }
  try {
    write();
  } finally {
    rmSync(lock, { force: true });
  }
}
