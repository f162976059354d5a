// A broken APIService is missing from `.Capabilities.APIVersions`, as in Helm. A chart that asks for it then renders
// less, and an upgrade would remove the rest. An outage must not remove anything, so that blocks the plan.
import { leavesOf } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import { formatRef, type KubeObject, refOf } from '../../core/model/object.js';
import type { ReleaseContent } from '../../core/model/release.js';
import type { Problem } from '../../core/problem.js';
import { keyInRelease } from '../../plan/changes/created-once.js';
import { readableObjects } from '../../yaml/manifest.js';

interface Request {
  /** The `group/version`s that do not answer. */
  broken: readonly string[];
  namespace: string;
  deployed: ReleaseContent[];
  rendered: ReleaseContent;
  /** Renders again, as if these `group/version`s were served. */
  renderAssuming(apiVersions: readonly string[]): Promise<ReleaseContent>;
}

/** The errors for the objects that lose something only because an API is down. */
export async function checkBrokenApis(request: Request): Promise<Problem[]> {
  const { broken, namespace, renderAssuming } = request;
  const kept = partsOf([request.rendered], namespace);
  const lost = [...partsOf(request.deployed, namespace)].filter(([part]) => !kept.has(part));
  if (lost.length === 0) return [];

  // Both sides are rendered the same way, so that they differ in nothing but the APIs.
  const partsAssuming = (apiVersions: readonly string[]) =>
    renderAssuming(apiVersions).then(
      (content) => partsOf([content], namespace),
      (error) => {
        if (error instanceof KeelsonError) return undefined;
        throw error;
      },
    );
  const whenUp = await partsAssuming(broken);
  const whenDown = await partsAssuming([]);
  // If a render fails, as for a `lookup` in the broken API, nothing rules the outage out as the cause.
  const caused = lost.filter(([part]) => !whenUp || (whenUp.has(part) && !whenDown?.has(part)));
  const objects = new Map(caused.map(([, object]) => [keyInRelease(object, namespace), object]));
  return [...objects].map(([key, object]) => ({
    severity: 'error',
    code: 'api-unavailable',
    message: `${formatRef(refOf(object))} would ${kept.has(key) ? 'lose deployed settings' : 'be removed'} while the API ${broken.join(', ')} does not answer, since the chart asks which APIs the cluster has`,
    hint: 'wait for the API, or repair it; `kubectl get apiservices` shows why it is down. If it is gone for good, delete its APIService',
  }));
}

/**
 * Each object, each of its fields, and each line of a field's value, with the object that it belongs to. Indexes are
 * left out, since a list's items move when one is removed.
 */
function partsOf(contents: ReleaseContent[], namespace: string): Map<string, KubeObject> {
  const manifests = contents.flatMap(({ manifest, hooks }) => [manifest, ...hooks.map((hook) => hook.manifest)]);
  const parts = new Map<string, KubeObject>();
  for (const object of manifests.flatMap(readableObjects)) {
    const key = keyInRelease(object, namespace);
    parts.set(key, object);
    for (const [steps, value] of leavesOf(object)) {
      const field = JSON.stringify([key, ...steps.filter((step) => typeof step === 'string')]);
      parts.set(field, object);
      for (const line of String(value).split('\n')) parts.set(field + line, object);
    }
  }
  return parts;
}
