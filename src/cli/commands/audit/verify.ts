import { CountersignError } from '../../../core/error.js';
import { VerificationFailure } from '../../../core/log/bundle/failure.js';
import { readKeys, readNote, trustCheckpoint } from '../../../core/log/bundle/trust.js';
import { verifyBundle, type Trust } from '../../../core/log/bundle/verify.js';
import { connect } from '../../connect.js';
import type { ServiceOptions } from '../../options.js';
import { visible, visibleJson } from '../../terminal.js';
import { readChunks, readSmallFile, writeWholeFile } from './files.js';
import { ServedLog } from './log-source.js';
import { verifyService, type ServiceVerdict } from './verify-service.js';
import { describePruned } from '../../../core/log/pruning.js';

export interface VerifyOptions extends ServiceOptions {
  readonly key: readonly string[];
  readonly since?: readonly string[];
  readonly earlier?: string;
  readonly whole?: boolean;
  readonly save?: string;
  readonly json?: boolean;
}

type Report = ServiceVerdict | { readonly ok: false; readonly failure: { kind: string; message: string } };

export async function runVerify(bundle: string | undefined, options: VerifyOptions): Promise<void> {
  const report = await verify(bundle, options).catch((error: unknown): Report => {
    if (error instanceof VerificationFailure) return { ok: false, failure: error.failure };
    if (!(options.json && error instanceof CountersignError)) throw error;
    return { ok: false, failure: { kind: error.code, message: error.message } };
  });
  process.stdout.write(
    `${options.json ? visibleJson(asJson(report)) : asLines(report).map(visible).join('\n')}\n`,
  );
  if (!report.ok) process.exitCode = 1;
}

async function verify(bundle: string | undefined, options: VerifyOptions): Promise<Report> {
  const trust = await readTrust(options);
  const verdict = await (bundle === undefined
    ? verifyService(new ServedLog(await connect(options)), trust)
    : verifyBundle(readChunks(bundle), trust));
  if (verdict.ok && options.save !== undefined)
    await writeWholeFile(options.save, [Buffer.from(verdict.checkpoint)]);
  return verdict;
}

async function readTrust({ key, since: paths = [], earlier, whole }: VerifyOptions): Promise<Trust> {
  const keys = [];
  for (const given of key) {
    const isKey = /\+[\da-f]{8}\+\S{44}$/.test(given.trim());
    keys.push(
      ...(isKey ? readKeys(Buffer.from(given), '--key') : readKeys(await readSmallFile(given), given)),
    );
  }
  const since = [];
  for (const path of paths)
    since.push(trustCheckpoint(readNote(await readSmallFile(path), path), keys, path));
  return { keys, since, whole, earlier: earlier === undefined ? undefined : () => readChunks(earlier) };
}

function asJson(report: Report): object {
  if (!report.ok) return report;
  const { head, start, end, since, denials, checkpoint, pruned } = report;
  const { origin, size } = head;
  return { ok: true, origin, size, first: start, last: end - 1, since, denials, checkpoint, pruned };
}

function asLines(report: Report): string[] {
  if (!report.ok) return [`FAILED. ${report.failure.message}`];
  const { head, start, end, since, denials, pruned } = report;
  const lines = [
    end - start === head.size
      ? `Verified all ${head.size} entries of ${head.origin}.`
      : `Verified PART of ${head.origin}: entries ${start} to ${end - 1}, of ${head.size} in the log.`,
    since.length > 0
      ? `The log has only grown since it had ${Math.min(...since)} entries.`
      : 'No earlier checkpoint was given (--since), so a log that was rewritten and signed again would pass too.',
  ];
  if (pruned) lines.push(describePruned(pruned));
  if (denials !== undefined)
    lines.push(`The ${denials} denial rows served are exactly those that the log holds.`);
  return lines;
}
