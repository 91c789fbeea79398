import type { Contract } from '../contract/contract.js';
import { quoted } from '../contract/wording.js';
import type { Decision, StoredRecord } from '../decision/decision.js';
import { MemoryStore } from '../decision/memory-store.js';
import { hasFields } from './compare-records.js';
import type { Act, Answer, IdOf } from './test-case.js';

/** A step cannot be taken, because those before it did not leave what it needs. */
export class Impasse extends Error {}

/** Takes steps on sample records. */
export class Rehearsal {
  readonly store: MemoryStore;
  /** The last that matches is given. */
  readonly answers: Answer[] = [];
  readonly #named = new Map<string, Decision>();
  /** Decision ids, oldest first. */
  readonly #pending = new Set<string>();

  constructor(contract: Contract, nowMs: number, given: readonly StoredRecord[]) {
    this.store = new MemoryStore(contract, nowMs);
    this.store.seed(given);
    this.store.facts = (operation, data) =>
      this.answers
        .findLast(
          ({ request, args }) => request.name === operation && hasFields(request, args(this.idOf), { data }),
        )
        ?.body(this.idOf);
  }

  readonly idOf: IdOf = (name) => {
    const decision = this.#named.get(name);
    const created = (decision?.held ?? decision)?.writes.find(({ operation }) => operation === 'create');
    if (!created) throw new Impasse(`The step named ${quoted(name)} created no record.`);
    return created.id;
  };

  /** One decision, or for a wait, one for each proposal that expires. */
  take(act: Act): Decision[] {
    const decisions = act.kind === 'wait' ? this.store.advance(act.ms) : [this.#decide(act)];
    for (const { id, outcome } of decisions) {
      if (outcome === 'pending') this.#pending.add(id);
      else this.#pending.delete(id);
    }
    return decisions;
  }

  #decide(act: Exclude<Act, { kind: 'wait' }>): Decision {
    const { identity } = act;
    if (act.kind === 'propose') {
      const decision = this.store.run({ kind: 'propose', identity, proposal: act.proposal(this.idOf) });
      if (!decision) throw new Error('A proposal is never moot.');
      if (act.named !== undefined) this.#named.set(act.named, decision);
      return decision;
    }
    const id = act.proposal === undefined ? [...this.#pending].at(-1) : this.#named.get(act.proposal)?.id;
    if (id === undefined || !this.#pending.has(id))
      throw new Impasse(act.proposal ? `${quoted(act.proposal)} is not pending.` : 'No proposal is pending.');
    const decision = this.store.run({ kind: 'review', identity, id, verdict: act.kind });
    if (!decision) throw new Impasse('All that this actor may approve is approved already.');
    return decision;
  }
}
