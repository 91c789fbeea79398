import type { Contract } from '../../core/contract/contract.js';
import { carry, firstLedger } from '../../core/contract/ledger/carry.js';
import { drawsOf } from '../../core/contract/ledger/carry-totals.js';
import { renamingBetween } from '../../core/contract/evolution/renaming-between.js';
import { actorOf, type Identity } from '../../core/decision/actor.js';
import { Migration } from '../../core/decision/migration/migration.js';
import { CountersignError } from '../../core/error.js';
import { Era } from '../../core/replay/era.js';
import type { Need, PastEntry } from '../../core/replay/past.js';
import { Replayer } from '../../core/replay/replayer.js';
import type { ReplayEvent } from '../../core/replay/report.js';
import { testsSensitiveAnew } from '../../core/replay/sensitive-tests.js';
import { Windows } from '../../core/replay/windows.js';
import { instantAt } from '../../core/values/instant.js';
import type { ContractStore } from '../contracts/contract-store.js';
import { ledgerOf } from '../contracts/stored-ledger.js';
import type { Keyring } from '../keys/keyring.js';
import type { Database } from '../postgres/database.js';
import { History, type ActivationRow } from './history.js';
import { PastLoader } from './past-loader.js';
import type { WorkClock } from '../work-clock.js';

/** Totals that differ from the real ones, readings within a window, holds and former references, together. */
const maxRemembered = 2_000_000;
/** How long a replay runs before proposals get their turn. */
const maxTurnMs = 4;
const foreseenRounds = 4;

export interface ReplayRequest {
  readonly caller: Identity;
  /** A time, or how long ago. */
  readonly since: { readonly atMs: number } | { readonly agoMs: number };
}

/** An era, and the position at which it begins. It has none if its contract no longer compiles. */
interface PlacedEra {
  readonly position: number;
  readonly era: Era | undefined;
}

/** Decides the kept requests again under another contract. It only reads, and takes no lock. */
export class ReplayStore {
  readonly #history: History;

  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly contracts: ContractStore,
  ) {
    this.#history = new History(database);
  }

  /** A page of the log is read only when the event before has been taken, so it stops when its reader does. */
  async *replay(draft: Contract, { caller, since }: ReplayRequest): AsyncGenerator<ReplayEvent, void> {
    const history = this.#history;
    const { size: end, nowMs, firstKept } = await history.head();
    const sinceMs = Math.max(0, 'atMs' in since ? since.atMs : nowMs - since.agoMs);
    const [last] = await history.activations(end, end);
    const active = last && (await this.#contractOf(last));
    if (!active)
      throw new CountersignError('stored_contract', 'This release cannot compile the active contract.');
    const contract = asPublished(active, draft, nowMs);

    const longestMs = Math.max(0, ...contract.limits.map(({ windowMs }) => windowMs));
    const readingsFromMs = Math.max(0, sinceMs - longestMs - 1);
    const start = await history.positionAt(sinceMs, end);
    const filledFrom = await history.positionAt(readingsFromMs, start);
    // No record holds what an action's input drew, so a new draw of that kind is added up from the first kept request.
    const first = drawsAnewByAction(active, contract)
      ? Math.min(filledFrom, firstKept?.position ?? end)
      : filledFrom;
    const eras = await this.#eras(first, end, active, contract);
    const eraAt = (position: number): Era | undefined =>
      eras.findLast((each) => each.position <= position)?.era;

    const windows = new Windows(longestMs, firstKept?.atMs ?? nowMs);
    const guarded = testsSensitiveAnew(active, contract)
      ? { active, caller: actorOf(active, caller), now: instantAt(nowMs) }
      : undefined;
    const replayer = new Replayer(contract, windows, guarded, { start, end });
    const present = new Era(active, contract === active ? [] : [new Migration(active, contract, true)]);
    const loader = new PastLoader(history, this.keyring, replayer.world, present, eraAt, {
      position: first,
      readingsFromMs,
    });
    const pause = turnTaker(this.database.clock);
    let unknownUntilMs = -Infinity;

    for (let position = first; position < end;) {
      yield {
        progress: { done: position - first, total: end - first },
        changed: replayer.tally.takeChanged(),
      };
      const era = eraAt(position);
      const eraEnd = eras.find((each) => each.position > position)?.position ?? end;
      const page = await history.page(position, eraEnd);
      // Without the contract of their time, requests cannot be read under today's names.
      const rows = era ? page.entries : page.entries.map((row) => ({ ...row, sealed: null, writes: null }));
      const entries = await loader.open(rows, era ?? present, pause);
      await takeAll(replayer, loader, entries, era ?? present, pause);

      for (const { leaf } of entries) {
        if (leaf.type !== 'decision') continue;
        const atMs = Date.parse(leaf.at);
        if (
          atMs < windows.storedUntilMs &&
          leaf.kind === 'agent' &&
          leaf.outcome === 'allowed' &&
          !leaf.dry_run
        )
          unknownUntilMs = atMs;
      }
      const reached = entries.findLast(({ leaf }) => leaf.type === 'decision')?.leaf;
      if (reached) windows.sweep(Date.parse(reached.at));
      if (page.next === eraEnd) replayer.world.records.clear();
      if (replayer.size + loader.size > maxRemembered)
        throw new CountersignError(
          'too_heavy',
          `This replay would have to remember more than ${maxRemembered} totals and readings. Replay a shorter time.`,
        );
      position = page.next;
    }
    // The index of references that was read belongs to the active contract.
    if (
      (await history.activations(Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER))[0]?.position !==
      last.position
    )
      throw new CountersignError(
        'contract_changed',
        'A contract was published during the replay. Run it again.',
      );
    yield { progress: { done: end - first, total: end - first }, changed: replayer.tally.takeChanged() };
    const incomplete = incompleteLimits(contract, sinceMs, unknownUntilMs);
    yield {
      report: {
        contract: contract.id,
        since: new Date(sinceMs).toISOString(),
        ...replayer.tally.figures,
        incomplete_limits: incomplete,
      },
    };
  }

  async #eras(start: number, end: number, active: Contract, replayed: Contract): Promise<PlacedEra[]> {
    const eras: PlacedEra[] = [];
    let steps = replayed === active ? [] : [new Migration(active, replayed, true)];
    let later: Contract | undefined = active;
    for (const [at, activation] of (await this.#history.activations(start, end)).toReversed().entries()) {
      const contract: Contract | undefined =
        at === 0 ? active : later && (await this.#contractOf(activation));
      if (at > 0 && contract && later) steps = [new Migration(contract, later, true), ...steps];
      eras.unshift({ position: activation.position, era: contract && new Era(contract, steps) });
      later = contract;
      await this.database.clock.yield();
    }
    return eras;
  }

  async #contractOf({ position, contract }: ActivationRow): Promise<Contract | undefined> {
    try {
      return {
        ...(await this.contracts.version(contract)),
        ledger: await ledgerOf(this.database, String(position)),
      };
    } catch (error) {
      if (error instanceof CountersignError) return undefined;
      throw error;
    }
  }
}

/** The draft with the ledger that publishing would give it, so that it reads the totals and meters that it would take over. */
function asPublished(active: Contract, draft: Contract, nowMs: number): Contract {
  if (draft.id === active.id) return active;
  // Whatever is logged while the replay runs still has the active contract's names.
  const moment = { position: Number.MAX_SAFE_INTEGER, at_ms: nowMs };
  const { ledger } = carry(
    active.ledger ?? firstLedger(active),
    draft,
    moment,
    [],
    renamingBetween(active, draft),
  );
  // A window that is shortened keeps its former length for a while. The replay asks what the new one would have done.
  return {
    ...draft,
    ledger: { ...ledger, limits: ledger.limits.map((limit) => ({ ...limit, former_windows: undefined })) },
  };
}

function drawsAnewByAction(active: Contract, contract: Contract): boolean {
  const known = new Set(drawsOf(active).map((draw) => JSON.stringify(draw)));
  return drawsOf(contract).some((draw) => draw.byAction && !known.has(JSON.stringify(draw)));
}

/** The limits whose first windows hold spending of which neither a request nor a reading is stored. */
function incompleteLimits({ limits, ledger }: Contract, sinceMs: number, unknownUntilMs: number): string[] {
  return limits.flatMap(({ name, windowMs }) => {
    const entry = ledger?.limits.find((each) => each.name === name && each.standing === 'active');
    const meters = ledger?.meters.filter(({ id }) => entry?.meters.includes(id)) ?? [];
    const isNew =
      entry?.carried.length === 0 && meters.some(({ opened_at_ms: openedMs }) => openedMs >= unknownUntilMs);
    return isNew && unknownUntilMs > sinceMs - windowMs ? name : [];
  });
}

/** Loads for the whole page in a few rounds, as a batch of the writer does, and then for single entries what is left. */
async function takeAll(
  replayer: Replayer,
  loader: PastLoader,
  entries: readonly PastEntry[],
  era: Era,
  pause: () => Promise<void> | undefined,
): Promise<void> {
  const { records } = replayer.world;
  let foreseenUntil = 0;
  for (const [at, entry] of entries.entries()) {
    if (records.isFull) records.clear();
    for (let needs = replayer.take(entry, era); needs.length > 0; needs = replayer.take(entry, era)) {
      await loader.load(needs, entry.position, era);
      if (at < foreseenUntil) continue;
      foreseenUntil = entries.length;
      let waiting = entries.slice(at);
      for (let round = 0; round < foreseenRounds && waiting.length > 0 && !records.isFull; round++) {
        const foreseen: Need[][] = [];
        for (const later of waiting) {
          foreseen.push(replayer.foresee(later, era));
          await pause();
        }
        waiting = waiting.filter((_, place) => foreseen[place]?.length);
        await loader.load(foreseen.flat(), entry.position, era);
      }
    }
    await pause();
  }
}

/** The function that it returns lets other work run, if the replay has had its turn. */
function turnTaker(clock: WorkClock): () => Promise<void> | undefined {
  let endMs = performance.now() + maxTurnMs;
  return () =>
    performance.now() < endMs
      ? undefined
      : clock.yield().then(() => {
          endMs = performance.now() + maxTurnMs;
        });
}
