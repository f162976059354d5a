import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { TestProject } from 'vitest/node';

/** Gives the run one temp folder, and keeps the developer's own clusters out of its reach. */
export default function setup(project?: TestProject): () => void {
  // The soak test calls this too, without vitest.
  project?.provide('filtersByName', project.globalConfig.testNamePattern !== undefined);
  const folder = mkdtempSync(path.join(tmpdir(), 'keelson-test-'));
  process.env.KEELSON_TEST_TEMP = folder;
  process.env.KUBECONFIG = path.join(folder, 'no-kubeconfig');
  delete process.env.KUBERNETES_SERVICE_HOST;
  return () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}
