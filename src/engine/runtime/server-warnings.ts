// The API server's warnings come with its responses to single requests. This assigns each to its release and object.
import type { ProgressEvent } from '../../core/model/events.js';
import { formatRef, type ObjectRef, refOf } from '../../core/model/object.js';
import { formatRelease } from '../../core/model/release.js';
import type { Problem } from '../../core/problem.js';
import type { ServerWarning } from '../../kube/client.js';
import { isRendered } from '../../plan/object-change.js';
import { STAND_IN_NAMESPACE } from '../../plan/predict/stand-in-namespace.js';
import { objectWarning } from '../../plan/problems.js';
import type { ReleaseChangeSet } from '../../plan/types.js';

const code = 'server-warning';

type About = ServerWarning['about'];

export class ServerWarnings {
  readonly #emit: (event: ProgressEvent) => void;
  /** The warnings from reads and dry runs, by `keyOf`. */
  readonly #held = new Map<string, { context: string; about: About; texts: Set<string> }>();
  /** The warnings that this run has put into a plan, and those that the user has seen, both by `idOf`. */
  readonly #planned = new Set<string>();
  readonly #shown: Set<string>;

  /** When a plan is applied, `earlier` holds the warnings of the run that made it. */
  constructor(emit: (event: ProgressEvent) => void, earlier?: ServerWarnings) {
    this.#emit = emit;
    this.#shown = new Set(earlier ? earlier.#planned : []);
  }

  note(context: string, { text, about, isWrite }: ServerWarning): void {
    if (isWrite) {
      this.#show(context, about, text);
      return;
    }
    const key = keyOf(context, about);
    const held = this.#held.get(key) ?? { context, about, texts: new Set() };
    this.#held.set(key, held);
    held.texts.add(text);
  }

  /** The change set, with a problem added for each warning about its objects. */
  addTo(changeSet: ReleaseChangeSet): ReleaseChangeSet {
    if (this.#held.size === 0) return changeSet;
    const { context, release, objectChanges, hooks } = changeSet;
    const refs = [
      ...objectChanges.filter(isRendered).map(({ ref }) => ref),
      ...hooks.flatMap(({ objects }) => objects.map(refOf)),
    ];
    const verified = new Set(
      objectChanges.filter(({ verification }) => verification === 'server').map(({ ref }) => ref),
    );
    const found = refs.flatMap((ref) =>
      this.#textsAbout(context, ref, { mayHaveStandIn: !verified.has(ref) }).map((text): Problem => {
        this.#planned.add(idOf(context, ref, text)).add(idOf(context, undefined, text));
        return { ...objectWarning(ref, { code, text }), release: formatRelease(release), context };
      }),
    );
    return { ...changeSet, findings: [...changeSet.findings, ...found], problems: [...changeSet.problems, ...found] };
  }

  /** Shows the warnings of reads that are in no plan, such as those of a `lookup`. */
  flush(): void {
    for (const { context, about, texts } of this.#held.values()) {
      if (about?.name !== undefined) continue;
      for (const text of texts)
        if (!this.#planned.has(idOf(context, undefined, text))) this.#show(context, about, text);
    }
  }

  #textsAbout(context: string, ref: ObjectRef, { mayHaveStandIn }: { mayHaveStandIn: boolean }): string[] {
    const textsOf = (about: About) => [...(this.#held.get(keyOf(context, about))?.texts ?? [])];
    const elsewhere = mayHaveStandIn ? textsOf({ ...ref, namespace: STAND_IN_NAMESPACE }) : [];
    const all = [
      ...textsOf({ apiVersion: ref.apiVersion, kind: ref.kind }),
      ...textsOf(ref),
      // Warnings of Pod Security and of policies depend on the namespace, so those for a stand-in do not apply.
      ...elsewhere.filter((text) => !/PodSecurity|ValidatingAdmissionPolicy|namespace/i.test(text)),
    ];
    return [...new Set(all)];
  }

  #show(context: string, about: About, text: string): void {
    const ref = about?.name === undefined ? undefined : { ...about, name: about.name };
    const id = idOf(context, ref, text);
    if (this.#shown.has(id)) return;
    this.#shown.add(id);
    const problem: Problem = ref ? objectWarning(ref, { code, text }) : { severity: 'warning', code, message: text };
    this.#emit({ type: 'problem', problem: { ...problem, context } });
  }
}

function keyOf(context: string, about: About): string {
  return JSON.stringify([context, about?.apiVersion, about?.kind, about?.namespace, about?.name]);
}

function idOf(context: string, ref: ObjectRef | undefined, text: string): string {
  return JSON.stringify([context, ref && formatRef(ref), text]);
}
