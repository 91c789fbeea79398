/**
 * The replayed contract's totals. Each is what really had been drawn, plus what the replay has drawn differently, so
 * only the totals that differ take memory. What really had been drawn is the total that the decision read then. For
 * a field that did not draw then, it is what its records held, as it would be after publishing.
 */
import type { Contract, Draw } from '../contract/contract.js';
import { drawsOf } from '../contract/ledger/carry-totals.js';
import type { Write } from '../decision/decision.js';
import { accountKey, accountsOf, totalKey } from '../decision/stages/totals.js';
import { textTerm } from '../decision/state/term.js';
import type { CallLeaf, DecisionLeaf } from '../log/leaf.js';
import { addNumbers, subtractNumbers } from '../values/decimal.js';
import { isValues, own } from '../values/value.js';
import type { Era } from './era.js';
import { amountIn, type PastRecords } from './past-records.js';
import { Lack, type PastRequest } from './past.js';

/** By the key of a total. */
export type Amounts = Map<string, string>;

interface Returnable {
  readonly amounts: Amounts;
  /** Its calls that have not failed. Present if it really drew nothing, so that the log will tell of no giving back. */
  readonly unfailed: Set<string> | undefined;
}

export class Totals {
  readonly #draws: readonly Draw[];
  readonly #differences: Amounts = new Map();
  /** By decision, while its calls may still fail: what it added to the differences. */
  readonly #returnable = new Map<string, Returnable>();

  constructor(
    private readonly contract: Contract,
    private readonly records: PastRecords,
  ) {
    this.#draws = drawsOf(contract);
  }

  get size(): number {
    return this.#differences.size + this.#returnable.size;
  }

  get(key: string, era: Era, request: PastRequest): string | Lack {
    const cut = key.indexOf('/');
    const anchorId = key.slice(cut + 1);
    const draws = this.#draws.filter((draw) => accountsOf(this.contract, draw)[0] === key.slice(1, cut));
    let total = addNumbers(request.consulted?.get('totals', key) ?? '0', this.#differences.get(key) ?? '0');
    for (const draw of draws) {
      if (this.#wasRead(draw, anchorId, request)) {
        if (this.#drewThen(draw, era)) continue;
      } else if (this.#wasDrawnByActions(draw, era)) return new Lack('totals');
      if (draw.byAction) continue;
      if (this.contract.entities.get(draw.entity)?.table) {
        // On an application's anchor, its rows are summed apart from the totals.
        if (this.contract.entities.get(draw.anchorEntity)?.table) continue;
        return new Lack('rows');
      }
      const held = this.records.sum(textTerm(draw.entity, draw.reference, anchorId), draw.field);
      if (held instanceof Lack) return held;
      total = addNumbers(total, held);
    }
    return total.startsWith('-') ? '0' : total;
  }

  /** Notes that a decision drew `drawn` in the replay, where it really made these writes. */
  settle(
    era: Era,
    request: PastRequest,
    writes: readonly Write[],
    drawn: Amounts,
    leaf?: DecisionLeaf,
  ): void {
    const beyond = new Map(drawn);
    for (const [key, after] of request.drawn ?? [])
      addTo(beyond, key, subtractNumbers(request.consulted?.get('totals', key) ?? '0', after));
    this.addBeyond(beyond, request, leaf);
    for (const write of writes) {
      const entity = this.contract.entities.get(write.entity);
      for (const draw of entity?.table ? [] : (entity?.draws ?? [])) {
        const anchorId = own(write.data, draw.reference);
        if (
          typeof anchorId !== 'string' ||
          (this.#wasRead(draw, anchorId, request) && this.#drewThen(draw, era))
        )
          continue;
        const after = amountIn(write.operation === 'delete' ? undefined : write.data, draw.field);
        addTo(
          this.#differences,
          totalKey(this.contract, draw, anchorId),
          subtractNumbers(amountIn(write.before, draw.field), after),
        );
      }
    }
  }

  /** What an action's input draws under the replayed contract, and did not then. */
  newDrawsOf(era: Era, input: Write): Amounts {
    const amounts: Amounts = new Map();
    for (const draw of this.#draws) {
      if (draw.entity !== input.entity || !draw.byAction || this.#drewThen(draw, era)) continue;
      const reference = own(input.data, draw.reference);
      const anchorId = isValues(reference) ? own(reference, 'id') : reference;
      if (typeof anchorId === 'string')
        addTo(amounts, totalKey(this.contract, draw, anchorId), amountIn(input.data, draw.field));
    }
    return amounts;
  }

  /** With the leaf of a decision that made calls, the amounts go back if those fail. */
  addBeyond(amounts: Amounts, request: PastRequest, leaf?: DecisionLeaf): void {
    for (const [key, amount] of amounts) addTo(this.#differences, key, amount);
    if (!leaf?.calls || amounts.size === 0) return;
    const isOwnFate = !request.drawn && leaf.records.length === 0;
    this.#returnable.set(leaf.decision, {
      amounts,
      unfailed: isOwnFate ? new Set(leaf.calls.map(({ id }) => id)) : undefined,
    });
  }

  /** Follows a call's change of state. The real totals show by themselves what was given back. */
  followCall({ decision, call, state, attempts, cause, given_back: givenBack }: CallLeaf): void {
    const open = this.#returnable.get(decision);
    if (!open) return;
    // An earlier attempt may have acted unseen, unless a person has settled that.
    if (state === 'failed' && (attempts <= 1 || cause === null)) open.unfailed?.delete(call);
    const isGivenBack = givenBack ?? open.unfailed?.size === 0;
    if (isGivenBack)
      for (const [key, amount] of open.amounts) addTo(this.#differences, key, subtractNumbers('0', amount));
    if (isGivenBack || state === 'succeeded') this.#returnable.delete(decision);
  }

  #wasRead(draw: Draw, anchorId: string, { consulted }: PastRequest): boolean {
    return accountsOf(this.contract, draw).some(
      (account) => consulted?.get('totals', accountKey(account, anchorId)) !== undefined,
    );
  }

  /** The draws of that time that went to the same anchor's totals. */
  #formerDraws(draw: Draw, { contract }: Era): Draw[] {
    const accounts = accountsOf(this.contract, draw);
    return drawsOf(contract).filter((former) =>
      accountsOf(contract, former).some((account) => accounts.includes(account)),
    );
  }

  #drewThen(draw: Draw, era: Era): boolean {
    const formerDraws = this.#formerDraws(draw, era);
    if (draw.byAction)
      return formerDraws.some(
        ({ byAction, entity }) =>
          byAction &&
          era.proposalToday({ action: entity, input: {}, unset: [], dryRun: false }).action === draw.entity,
      );
    const former = era.formerField(draw.entity, draw.field);
    return formerDraws.some(({ entity, field }) => entity === former?.entity.name && field === former.name);
  }

  #wasDrawnByActions(draw: Draw, era: Era): boolean {
    return this.#formerDraws(draw, era).some(({ byAction }) => byAction);
  }
}

function addTo(amounts: Amounts, key: string, amount: string): void {
  const sum = addNumbers(amounts.get(key) ?? '0', amount);
  if (/[1-9]/.test(sum)) amounts.set(key, sum);
  else amounts.delete(key);
}
