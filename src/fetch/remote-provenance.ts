import { parseJson, stringAt } from '../core/data/json.js';
import { KeelsonError } from '../core/errors.js';
import type { Cache } from './cache.js';
import { checkProvenance, NO_PROVENANCE_HINT, notVerified, type Provenance, type Verification } from './provenance.js';

interface CachedChart {
  /** Where it is published, as the lock file names that. */
  source: string;
  version?: string;
  digest: string;
  /** Absent in an offline run. */
  downloadProvenance?: () => Promise<Provenance>;
}

/**
 * Verifies a chart in the cache. The cache keeps the provenance file and never the verdict, so each run checks the
 * signature against the keyring as it is then.
 */
export async function verifyCachedChart(chart: CachedChart, verification: Verification, cache: Cache): Promise<void> {
  const { source, version = '', digest, downloadProvenance } = chart;
  const { subject } = verification;
  const noteKey = `provenance ${source} ${version} ${digest}`;
  const kept = toProvenance(await cache.readNote(noteKey));
  try {
    if (kept) return await checkProvenance(kept, digest, verification);
  } catch (error) {
    // The publisher may have signed the same archive again, with another key.
    if (!downloadProvenance || !(error instanceof KeelsonError)) throw error;
  }
  if (!downloadProvenance) {
    throw new KeelsonError(
      'not-cached',
      `the provenance file of ${subject} is not in the cache, and this run is offline`,
      {
        hint: 'verify the chart once with the network',
      },
    );
  }
  const provenance = await downloadProvenance().catch((error) => {
    const isRefused = error instanceof KeelsonError && error.code === 'download-failed';
    throw isRefused ? notVerified(subject, error.message, NO_PROVENANCE_HINT) : error;
  });
  await checkProvenance(provenance, digest, verification);
  await cache.writeNote(noteKey, JSON.stringify({ ...provenance, content: provenance.content.toString('base64') }));
}

function toProvenance(note: Buffer | undefined): Provenance | undefined {
  const fields = note && parseJson(note);
  const archiveName = stringAt(fields, 'archiveName');
  const content = stringAt(fields, 'content');
  return archiveName && content ? { archiveName, content: Buffer.from(content, 'base64') } : undefined;
}
