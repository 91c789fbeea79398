import { refusal, type Failure } from '../../../core/log/bundle/failure.js';
import { trustCheckpoint } from '../../../core/log/bundle/trust.js';
import { verifyBundle, type Trust, type Verified } from '../../../core/log/bundle/verify.js';
import type { Checkpoint } from '../../../core/log/checkpoint.js';
import { verifyConsistency } from '../../../core/log/proofs.js';
import { checkDenials, type DenialFailure } from './check-denials.js';
import { BundleExport } from './export-bundle.js';
import type { ServedLog } from './log-source.js';

export type ServiceVerdict =
  | (Verified & { readonly denials?: number })
  | { readonly ok: false; readonly failure: Failure | DenialFailure };

/**
 * Verifies the whole log as a bundle that is never stored, then the denial rows against it. The verdict
 * is on the checkpoint from before the rows were read, so none of its rows can be excused as too new.
 */
export async function verifyService(source: ServedLog, trust: Trust): Promise<ServiceVerdict> {
  const what = "The service's checkpoint";
  const checkpoint = await source.checkpoint();
  const settled = trustCheckpoint(checkpoint, trust.keys, what);
  const firstPage = await source.denials(null);
  const head = trustCheckpoint(await source.checkpoint(), trust.keys, what);

  const bundle = new BundleExport(source, checkpoint, { start: 0, end: settled.size });
  const verdict = await verifyBundle(bundle.chunks(), trust);
  if (!verdict.ok) return verdict;
  if (!(await hasOnlyGrown(source, settled, head))) {
    throw refusal('altered', 'The service signed two checkpoints in a row that are not of one log.');
  }
  const { rows, failure } = await checkDenials(source, {
    head,
    settled: settled.size,
    firstPage,
    pruned: verdict.pruned,
  });
  return failure ? { ok: false, failure } : { ...verdict, denials: rows };
}

async function hasOnlyGrown(source: ServedLog, earlier: Checkpoint, later: Checkpoint): Promise<boolean> {
  const [from, to] = [earlier.size, later.size];
  const proof = from > 0 && from < to ? await source.consistency(from, to) : [];
  return (
    from === 0 ||
    verifyConsistency({ from, to, fromRoot: earlier.root, toRoot: later.root, proof: proof ?? [] })
  );
}
