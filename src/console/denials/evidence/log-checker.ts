import { useMemo, useRef } from 'preact/hooks';
import { api, path } from '../../api/api.js';
import { RequestError } from '../../../client/api-client.js';
import { useResource } from '../../api/hooks.js';
import type { DecisionReceipt } from '../../../server/api/audit/log.schemas.js';
import { isBorneOut, type Claim, type Entry } from './claims.js';
import { keep, readKept, withKeptLocked, type KeptCheckpoint } from './kept-checkpoint.js';
import { isConsistent, isIncluded, openCheckpoint, type Checkpoint, type ProvedEntry } from './web-crypto.js';

const receiptsAtOnce = 4;
const recheckMs = 30_000;

export type CheckResult =
  | { readonly state: 'verified'; readonly head: KeptCheckpoint; readonly earlier?: Checkpoint }
  | {
      readonly state: 'failed';
      readonly reason: string;
      readonly decision?: string;
      readonly kept?: KeptCheckpoint;
    }
  | { readonly state: 'unchecked'; readonly reason: string };

/** The evidence is wrong, as opposed to out of reach. */
class Discrepancy extends Error {
  constructor(
    reason: string,
    readonly blame: { readonly decision?: string; readonly kept?: KeptCheckpoint } = {},
  ) {
    super(reason);
  }
}

/** Checks the log's head and what the screen shows. A proof lasts until the next recheck, since an entry can be changed under an open page. */
export class LogChecker {
  /** By claim, when it was proved. */
  #proved = new Map<string, number>();

  async check(claims: readonly Claim[], signal: AbortSignal): Promise<CheckResult> {
    if (!isSecureContext)
      return { state: 'unchecked', reason: 'A browser checks signatures only over HTTPS.' };
    try {
      const nowMs = Date.now();
      const fresh = new Map([...this.#proved].filter(([, provedMs]) => nowMs - provedMs < recheckMs));
      const open = claims.filter((claim) => !fresh.has(JSON.stringify(claim)));
      // Receipts come first, so that the head is no older than any of their checkpoints.
      const receipts: (readonly [Claim, DecisionReceipt])[] = [];
      for (let at = 0; at < open.length; at += receiptsAtOnce) {
        const some = open.slice(at, at + receiptsAtOnce);
        receipts.push(
          ...(await Promise.all(some.map(async (claim) => [claim, await receiptOf(claim, signal)] as const))),
        );
      }
      const { head, earlier } = await withKeptLocked(() => advanceHead(signal));
      const opened = new Map<string, Checkpoint>([[head.note, head]]);
      for (const [claim, { checkpoint: note, entries }] of receipts) {
        const checkpoint = opened.get(note) ?? (await openEarlier(note, head, signal));
        opened.set(note, checkpoint);
        await requireBorneOut(claim, entries, checkpoint);
      }
      this.#proved = new Map([...fresh, ...open.map((claim) => [JSON.stringify(claim), nowMs] as const)]);
      return { state: 'verified', head, earlier };
    } catch (error) {
      if (!signal.aborted) this.#proved.clear();
      return verdictOf(error);
    }
  }
}

async function receiptOf({ decision }: Claim, signal: AbortSignal): Promise<DecisionReceipt> {
  try {
    return await api.get<DecisionReceipt>(path`/v1/proposals/${decision}/receipt`, { signal });
  } catch (error) {
    if (!(error instanceof RequestError && error.status === 404)) throw error;
    throw new Discrepancy('A decision on this page has no entry in the log.', { decision });
  }
}

/** Keeps the present checkpoint in place of the last, but only if it extends it. */
async function advanceHead(signal: AbortSignal): Promise<{ head: KeptCheckpoint; earlier?: Checkpoint }> {
  const kept = readKept();
  const key = kept?.key ?? (await api.text('/v1/audit/key', { signal })).trim();
  const note = await api.text('/v1/audit/checkpoint', { signal });
  const checkpoint = await openCheckpoint(note, key);
  if (!checkpoint) {
    const whose = kept
      ? 'the key that this browser kept. This is another log, or its key was replaced'
      : "the service's own key";
    throw new Discrepancy(`The checkpoint is not signed by ${whose}.`, { kept });
  }
  if (kept && !(await extendsEarlier(kept, checkpoint, signal))) {
    throw new Discrepancy(
      `The log no longer begins with the ${kept.size.toLocaleString()} entries that this browser saw: it was rewritten, cut short or restored from a backup.`,
      { kept },
    );
  }
  const head = { ...checkpoint, key, note, since: kept?.since ?? new Date().toISOString() };
  keep(head);
  return { head, earlier: kept };
}

async function openEarlier(note: string, head: KeptCheckpoint, signal: AbortSignal): Promise<Checkpoint> {
  const checkpoint = await openCheckpoint(note, head.key);
  if (checkpoint && (await extendsEarlier(checkpoint, head, signal))) return checkpoint;
  throw new Discrepancy("A receipt's checkpoint does not belong to this log.");
}

async function extendsEarlier(from: Checkpoint, to: Checkpoint, signal: AbortSignal): Promise<boolean> {
  if (from.size >= to.size) return from.size === to.size && from.root === to.root;
  if (from.size === 0) return true;
  const query = { from: from.size, to: to.size };
  const { proof } = await api.get<{ proof: string[] }>('/v1/audit/proofs/consistency', { query, signal });
  return isConsistent(from, to, proof);
}

async function requireBorneOut(
  claim: Claim,
  proved: readonly ProvedEntry[],
  checkpoint: Checkpoint,
): Promise<void> {
  const { decision } = claim;
  // By index, so that a receipt cannot count one entry twice.
  const entries = new Map<number, Entry>();
  for (const entry of proved) {
    const { index, leaf } = entry;
    if (!(await isIncluded(entry, checkpoint)))
      throw new Discrepancy(`Entry ${index} is not the one that the signed checkpoint covers.`, { decision });
    entries.set(index, { ...(JSON.parse(leaf) as Entry), index });
  }
  if (!isBorneOut(claim, [...entries.values()]))
    throw new Discrepancy('What this page shows of a decision is not what the log holds.', { decision });
}

function verdictOf(error: unknown): CheckResult {
  if (error instanceof Discrepancy) return { state: 'failed', reason: error.message, ...error.blame };
  if (error instanceof RequestError && error.code === 'log_damaged')
    return { state: 'failed', reason: error.message };
  if (error instanceof DOMException && error.name === 'NotSupportedError')
    return { state: 'unchecked', reason: 'This browser cannot check Ed25519 signatures. A newer one can.' };
  return { state: 'unchecked', reason: error instanceof Error ? error.message : 'The check did not finish.' };
}

export interface LogCheck {
  /** Undefined until these very claims have been checked, except that a failure stands until then. */
  readonly verdict?: CheckResult;
  readonly isPending: boolean;
  readonly shownCount: number;
  readonly again: () => void;
}

/** `claims` is undefined while the page has nothing to show. */
export function useLogCheck(claims: readonly Claim[] | undefined): LogCheck {
  const checker = useMemo(() => new LogChecker(), []);
  const { data, reload } = useResource(
    async (signal) => claims && checker.check(claims, signal),
    [JSON.stringify(claims)],
    { refreshMs: recheckMs },
  );
  const failure = useRef<CheckResult | undefined>(undefined);
  if (data) failure.current = data.state === 'failed' ? data : undefined;
  return {
    verdict: data ?? failure.current,
    isPending: !data,
    shownCount: claims?.flatMap(({ shown }) => shown).length ?? 0,
    again: reload,
  };
}
