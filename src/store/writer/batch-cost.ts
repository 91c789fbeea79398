import type { CallChange } from '../calls/call-changes.js';
import type { BatchAnswer } from './batch.js';
import type { Submission } from './submission.js';

/** Beyond this, the database has stalled, which is no caller's doing. */
const maxChargedMs = 100;
/** Most of the wait is the database's time, while this thread is free for others. */
const waitWeight = 0.5;
/** Sending this much costs about as much as writing a small record. */
const bytesPerPart = 1024;

/** Shares out the part of a batch's time that was not spent on any one caller, by what each sent and wrote. */
export function chargeBatch(
  submissions: readonly (Submission | CallChange)[],
  answers: readonly BatchAnswer[],
  sharedMs: number,
): void {
  const parts = answers.map((answer, at) => {
    const records = answer.kind === 'decided' ? answer.receipt.records.length : 0;
    return 1 + records + (submissions[at]?.sizeBytes ?? 0) / bytesPerPart;
  });
  const chargedMs = Math.max(0, Math.min(sharedMs, maxChargedMs)) * waitWeight;
  const msPerPart = chargedMs / parts.reduce((sum, each) => sum + each, 0);
  const nowMs = performance.now();
  parts.forEach((each, at) => {
    const submission = submissions[at];
    if (submission && 'request' in submission) submission.account?.time?.charge(each * msPerPart, nowMs);
  });
}
