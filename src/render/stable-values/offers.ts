// Before a render, the caller lists the earlier values that each generator call may return: its offers. During the
// render, the call takes the first offer that suits its arguments. Only a call with no such offer generates a value.

import { type Json, stringAt } from '../../core/data/json.js';
import { once } from '../../core/memo.js';
import type { GeneratorCall } from '../builtin/execute.js';
import { argumentsDigest } from './memory.js';
import { couldReturn } from './verify.js';

export interface Offer {
  value: Json;
  /**
   * When a call takes the offer: always, if the call could have returned this value for its arguments, or if its
   * arguments have this digest.
   */
  when: 'always' | 'could-return' | { argumentsDigest: string };
  /** The parts of `value` that could not be recovered and hold a placeholder, such as the key of a CA. */
  unknown?: string[];
}

export interface GeneratorAnswers {
  /** By the key of the call, best first. */
  offers?: ReadonlyMap<string, readonly Offer[]>;
  /** The keys of the calls whose certificate appears in the output. Signatures are checked only against those. */
  shownCertificates?: ReadonlySet<string>;
  /** The `newValues` of earlier renders. A call that takes no offer reuses its value from here. */
  generated?: ReadonlyMap<string, Json>;
}

/** Stops a render that is about to sign a certificate with a CA whose private key is lost. */
export class LostKey extends Error {
  /** `authority` is the key of the call that returned the CA. */
  constructor(readonly authority: string) {
    super('the key of a certificate authority is lost');
  }
}

/** Answers the generator calls of one render. */
export class GeneratorChooser {
  /** For each call that took an offer, by its key: the index of that offer. */
  readonly takenOffers = new Map<string, number>();
  readonly newValues = new Map<string, Json>();
  /** For each CA certificate whose private key is lost, the key of the call that returned it. */
  private readonly keyless = new Map<string | undefined, string>();
  private readonly hiddenCertificates = new Set<string | undefined>();

  constructor(private readonly answers: GeneratorAnswers) {}

  answer(call: GeneratorCall, generate: () => Json): Json {
    const offer = this.takeOffer(call);
    const value = offer ? offer.value : this.generated(call, generate);
    const certificate = stringAt(value, 'Cert');
    if (offer?.unknown?.includes('Key')) this.keyless.set(certificate, call.key);
    if (!this.answers.shownCertificates?.has(call.key)) this.hiddenCertificates.add(certificate);
    return value;
  }

  private takeOffer(call: GeneratorCall): Offer | undefined {
    const offers = this.answers.offers?.get(call.key) ?? [];
    const digest = once(() => argumentsDigest(call));
    const isShown = (certificate: string) => !this.hiddenCertificates.has(certificate);
    const index = offers.findIndex(({ value, when, unknown = [] }) => {
      if (when === 'could-return') return couldReturn(call, value, { unknown, isShown });
      return when === 'always' || when.argumentsDigest === digest();
    });
    if (index >= 0) this.takenOffers.set(call.key, index);
    return offers[index];
  }

  private generated({ key, args }: GeneratorCall, generate: () => Json): Json {
    const signer = args.map((arg) => this.keyless.get(stringAt(arg, 'Cert'))).find(Boolean);
    if (signer !== undefined) throw new LostKey(signer);
    const id = JSON.stringify([key, args]);
    const known = this.answers.generated?.get(id);
    if (known !== undefined) return known;
    const value = generate();
    this.newValues.set(id, value);
    return value;
  }
}
