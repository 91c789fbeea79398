import type { Failure } from '../log/bundle-failure.js';
import { trustCheckpoint } from '../log/bundle-trust.js';
import { verifyBundle, type Trust, type Verified } from '../log/bundle-verify.js';
import { checkDenials, type DenialFailure } from './check-denials.js';
import { BundleExport } from './export-bundle.js';
import type { ServedLog } from './log-source.js';

export type ServiceVerdict =
  | (Verified & { readonly denials?: number })
  | { readonly ok: false; readonly failure: Failure | DenialFailure };

/** Verifies the whole log as a bundle that is never stored, then the denial rows against it. */
export async function verifyService(source: ServedLog, trust: Trust): Promise<ServiceVerdict> {
  const what = "The service's checkpoint";
  const settled = trustCheckpoint(await source.checkpoint(), trust.keys, what);
  const firstPage = await source.denials(null);
  const checkpoint = await source.checkpoint();
  const head = trustCheckpoint(checkpoint, trust.keys, what);

  const bundle = new BundleExport(source, checkpoint, { start: 0, end: head.size });
  const verdict = await verifyBundle(bundle.chunks(), trust);
  if (!verdict.ok) return verdict;
  const { rows, failure } = await checkDenials(source, { head, settled: settled.size, firstPage });
  return failure ? { ok: false, failure } : { ...verdict, denials: rows };
}
