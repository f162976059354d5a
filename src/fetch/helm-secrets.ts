import { attempt } from '../core/errors.js';
import { parseYaml } from '../yaml/index.js';
import { downloadWithPlugin } from './downloader-plugins.js';
import type { Services } from './services.js';

/** What helm-secrets prints is secret, so it is masked, and gets into neither the cache nor the lock file. */
export async function decryptWithPlugin(address: string, services: Services): Promise<Buffer> {
  const content = await downloadWithPlugin(address, {}, services);
  const text = content.toString();
  services.secrets.add([text, attempt(() => parseYaml(text)) ?? null]);
  return content;
}
