import { EntryWalk } from './entries.js';
import { refusal, VerificationFailure, type Failure } from './failure.js';
import { Evidence } from './evidence.js';
import type { Chunks } from './lines.js';
import { BundleReader } from './reader.js';
import { trustCheckpoint } from './trust.js';
import type { Checkpoint } from '../checkpoint.js';
import type { VerifierKey } from '../signed-note.js';
import { provenPruned, type Pruned } from '../pruning.js';

/** What the auditor brings. Nothing else is trusted. */
export interface Trust {
  readonly keys: readonly VerifierKey[];
  readonly since?: readonly Checkpoint[];
  /** Opens an earlier bundle. It is read twice: to verify it, then to compare with it. */
  readonly earlier?: () => Chunks;
  /** Refuse a bundle that leaves out any of the log. Its range is not signed, so anyone can narrow it. */
  readonly whole?: boolean;
}

export interface Verified {
  readonly ok: true;
  readonly head: Checkpoint;
  /** The signed note of `head`. */
  readonly checkpoint: string;
  readonly start: number;
  readonly end: number;
  /** The sizes of the kept checkpoints that the log extends. */
  readonly since: readonly number[];
  readonly pruned?: Pruned | undefined;
}

export type Verification = Verified | { readonly ok: false; readonly failure: Failure };

/** Any bytes give a verdict, in memory that does not grow with them. Only a failure to read them is thrown. */
export async function verifyBundle(chunks: Chunks, trust: Trust): Promise<Verification> {
  const { keys, earlier, whole } = trust;
  const reader = new BundleReader(chunks);
  let earlierReader: BundleReader | undefined;
  try {
    const header = await reader.header();
    const { start, end, checkpoint } = header;
    const head = trustCheckpoint(checkpoint, keys, "The log's checkpoint");
    if (whole && (start > 0 || end < head.size)) {
      throw refusal('partial', `The bundle has ${end - start} of the log's ${head.size} entries.`);
    }
    const pruned = header.pruning && provenPruned(header.pruning, head);
    if (header.pruning && !pruned)
      throw refusal(
        'bad_proof',
        'The bundle says that entries were pruned, and the signed log has no such pruning entry.',
      );
    const since = [...(trust.since ?? []), ...(earlier ? [await headOfEarlier(earlier(), keys)] : [])];
    const kept = new Evidence(since, header, head);
    earlierReader = earlier && new BundleReader(earlier());
    if (earlierReader) await kept.compareWith(earlierReader);
    await new EntryWalk(reader, header, head, kept).run();
    return { ok: true, head, checkpoint, start, end, since: since.map(({ size }) => size), pruned };
  } catch (error) {
    if (error instanceof VerificationFailure) return { ok: false, failure: error.failure };
    throw error;
  } finally {
    await Promise.all([reader.close(), earlierReader?.close()]);
  }
}

async function headOfEarlier(chunks: Chunks, keys: readonly VerifierKey[]): Promise<Checkpoint> {
  const verdict = await verifyBundle(chunks, { keys });
  if (verdict.ok) return verdict.head;
  throw refusal('untrusted', `The earlier bundle does not itself verify. ${verdict.failure.message}`);
}
