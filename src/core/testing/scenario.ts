import type { Contract } from '../contract/contract.js';
import { quoted } from '../contract/wording.js';
import { actorOf, type Identity } from '../decision/actor.js';
import type { Decision, StoredRecord } from '../decision/decision.js';
import { MemoryStore } from './memory-store.js';
import { Transcript } from '../provenance/transcript.js';
import { hasFields } from './compare-records.js';
import type { Act, Answer, Conversation, IdOf, Message, QueryAct } from './test-case.js';
import { queryRecords } from './query-step.js';
import { instantAt } from '../values/instant.js';

const conversationId = '00000000-0000-7000-8000-000000000000';

/** A step cannot be taken, because those before it did not leave what it needs. */
export class StepError extends Error {}

/** Takes steps on sample records. */
export class Scenario {
  readonly store: MemoryStore;
  /** The last that matches is given. */
  readonly answers: Answer[] = [];
  readonly #named = new Map<string, Decision>();
  /** Decision ids, oldest first. */
  readonly #pending = new Set<string>();
  readonly #transcript = new Transcript();
  #conversation: Identity['conversation'];

  constructor(
    contract: Contract,
    nowMs: number,
    given: readonly StoredRecord[],
    conversation?: Conversation,
  ) {
    this.store = new MemoryStore(contract, nowMs);
    this.store.seed(given);
    this.store.recollect = ({ values }) => this.#transcript.recollect(values);
    if (conversation) this.#say(conversation.messages, conversation.pins);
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
    if (!created) throw new StepError(`The step named ${quoted(name)} created no record.`);
    return created.id;
  };

  /** One decision, or for a wait, one for each proposal that expires. */
  take(act: Act): Decision[] {
    if (act.kind === 'query') return [];
    if (act.kind === 'messages') {
      this.#say(act.messages);
      return [];
    }
    const decisions = act.kind === 'wait' ? this.store.advance(act.ms) : [this.#decide(act)];
    for (const { id, outcome, dryRun } of decisions) {
      if (outcome === 'pending' && !dryRun) this.#pending.add(id);
      else this.#pending.delete(id);
    }
    return decisions;
  }

  answer({ identity, name, input }: QueryAct): ReturnType<typeof queryRecords> {
    const { contract, nowMs } = this.store;
    const actor = actorOf(contract, this.bearer(identity));
    return queryRecords(contract, this.store.records(), actor, name, input(this.idOf), instantAt(nowMs));
  }

  #say(messages: readonly Message[], pins: Conversation['pins'] = {}): void {
    this.#conversation ??= { id: conversationId, pins };
    for (const message of messages) this.#transcript.add(message);
  }

  /** Only an agent holds a conversation's handle. */
  bearer(identity: Identity): Identity {
    const conversation = this.#conversation;
    return conversation && actorOf(this.store.contract, identity).kind === 'agent'
      ? { ...identity, conversation }
      : identity;
  }

  #decide(act: Exclude<Extract<Act, { identity: Identity }>, QueryAct>): Decision {
    const identity = this.bearer(act.identity);
    if (act.kind === 'propose') {
      const decision = this.store.run({ kind: 'propose', identity, proposal: act.proposal(this.idOf) });
      if (!decision) throw new Error('A proposal always has an answer.');
      if (act.named !== undefined) this.#named.set(act.named, decision);
      return decision;
    }
    const id = act.proposal === undefined ? [...this.#pending].at(-1) : this.#named.get(act.proposal)?.id;
    if (id === undefined || !this.#pending.has(id))
      throw new StepError(
        act.proposal ? `${quoted(act.proposal)} is not pending.` : 'No proposal is pending.',
      );
    const decision = this.store.run({ kind: 'review', identity, id, verdict: act.kind });
    if (!decision) throw new StepError('All that this actor may approve is approved already.');
    return decision;
  }
}
