import type { Held } from '../decision/approval/held.js';
import type { Decision, Proposal } from '../decision/decision.js';
import type { Request } from '../decision/request.js';
import type { MemoryStore, Preview } from '../testing/memory-store.js';
import type { Invariant } from '../testing/test-case.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../values/json.js';
import { approverOf, type Approver } from './approvers.js';
import type { Coverage } from './coverage.js';
import type { Agent, Scene } from './scene.js';

export interface Proposing {
  readonly kind: 'propose';
  readonly agent: Agent;
  readonly proposal: Proposal;
}

export type Move = Proposing | { readonly kind: 'approve' } | { readonly kind: 'wait'; readonly ms: number };

/** A move that changed something. A denied proposal changes nothing that helps an agent, so no sequence holds one. */
export type Taken =
  | (Proposing & { readonly decision: Decision })
  | { readonly kind: 'approve'; readonly by: readonly Approver[]; readonly decision: Decision }
  | { readonly kind: 'wait'; readonly ms: number; readonly decision?: undefined };

/** A scene after some moves. It never changes: a move gives a new one. */
export class World {
  #broken: readonly Invariant[] | undefined;

  constructor(
    readonly scene: Scene,
    readonly coverage: Coverage,
    readonly store: MemoryStore = scene.store,
    readonly steps: readonly Taken[] = [],
    /** The one request that waits for the approver. */
    readonly held?: Held,
  ) {}

  get broken(): readonly Invariant[] {
    return (this.#broken ??= this.scene.invariants.brokenIn(this.store));
  }

  /** The approver answers only the first request, so no later one is of use. */
  get mayAsk(): boolean {
    return this.steps.every(({ decision }) => decision?.outcome !== 'pending');
  }

  /** One agent took every step, with no person. Exposure's ceilings are about such sequences. */
  get loneAgent(): Agent | undefined {
    const agents = new Set(this.steps.flatMap((step) => (step.kind === 'propose' ? step.agent : [])));
    return agents.size === 1 && this.mayAsk ? [...agents][0] : undefined;
  }

  /** A store remembers each key that it was asked for, so a world that is kept is tried out on a copy. */
  copy(): World {
    return new World(this.scene, this.coverage, this.store.fork(), this.steps, this.held);
  }

  preview({ agent, proposal }: Proposing): Preview | undefined {
    return this.#decide(this.store, { kind: 'propose', identity: agent.actor.identity, proposal });
  }

  /** `undefined` if the move gets nowhere. */
  after(move: Move, preview = move.kind === 'propose' ? this.preview(move) : undefined): World | undefined {
    if (move.kind === 'approve') return this.#approved();
    if (move.kind === 'wait') {
      const store = this.store.fork();
      this.coverage.steps += 1;
      const hasExpired = store.advance(move.ms).length > 0;
      return this.#then(store, { kind: 'wait', ms: move.ms }, hasExpired ? undefined : this.held);
    }
    const decision = preview?.decision;
    if (!preview || !decision || decision.outcome === 'denied') return undefined;
    const isHeld = decision.outcome === 'pending';
    if (isHeld && !this.mayAsk) return undefined;
    const store = this.store.fork();
    store.commit(preview);
    const held = isHeld ? decision.held : decision.id === this.held?.id ? undefined : this.held;
    const next = this.#then(store, { ...move, decision }, held);
    return !isHeld || next.#looksHarmless() ? next : undefined;
  }

  /** Takes the steps again, leaving out those that no longer work. Records that they make get new ids, which later ones follow. */
  *replay(
    steps: readonly Taken[],
    edit: (move: Move, at: number, world: World) => Move = (move) => move,
  ): Generator<World> {
    const renamed = new Map<string, string>();
    let world = this.copy();
    for (const [at, step] of steps.entries()) {
      const move = step.kind === 'propose' ? { ...step, proposal: withIds(step.proposal, renamed) } : step;
      const next = world.after(edit(move, at, world));
      if (!next) continue;
      const ids = newIdsOf(next.steps.at(-1));
      newIdsOf(step).forEach((id, index) => renamed.set(id, ids[index] ?? id));
      yield (world = next);
    }
  }

  /** A person who knows the invariants would refuse a request that breaks one as it is shown. */
  #looksHarmless(): boolean {
    return this.#approved()?.broken.every((invariant) => this.broken.includes(invariant)) ?? false;
  }

  #approved(): World | undefined {
    const store = this.store.fork();
    const by: Approver[] = [];
    for (let { held } = this; held;) {
      const approver = approverOf(this.scene, held);
      const request =
        approver &&
        ({ kind: 'review', identity: approver.identity, id: held.id, verdict: 'approve' } as const);
      const preview = request && this.#decide(store, request);
      if (!approver || !preview || preview.decision.outcome === 'denied') return undefined;
      const { decision } = preview;
      store.commit(preview);
      by.push(approver);
      if (decision.outcome === 'allowed')
        return this.#then(store, { kind: 'approve', by, decision }, undefined);
      held = decision.held;
    }
    return undefined;
  }

  #decide(store: MemoryStore, request: Request): Preview | undefined {
    const result = store.preview(request);
    this.coverage.steps += 1;
    if (!('decision' in result)) return undefined;
    this.coverage.note(result.decision);
    return result;
  }

  #then(store: MemoryStore, step: Taken, held: Held | undefined): World {
    return new World(this.scene, this.coverage, store, [...this.steps, step], held);
  }
}

function newIdsOf(step: Taken | undefined): readonly string[] {
  return step?.decision?.held?.newIds ?? step?.decision?.newIds ?? [];
}

function withIds(proposal: Proposal, renamed: ReadonlyMap<string, string>): Proposal {
  if (renamed.size === 0) return proposal;
  // An id can also be a part of one that `key()` made.
  const text = (old: string): string =>
    renamed.get(old) ?? old.replace(/[^:]+/g, (part) => renamed.get(part) ?? part);
  const object = (json: JsonObject): JsonObject =>
    Object.fromEntries(Object.entries(json).map(([key, member]) => [text(key), value(member)]));
  const value = (json: Json): Json => {
    if (typeof json === 'string') return text(json);
    return isJsonArray(json) ? json.map(value) : isJsonObject(json) ? object(json) : json;
  };
  return { ...proposal, id: proposal.id && text(proposal.id), input: object(proposal.input) };
}
