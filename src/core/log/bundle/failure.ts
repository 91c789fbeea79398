import type { Span } from '../proofs.js';

export type Change = 'changed' | 'removed' | 'reordered' | 'added' | 'cut_off';

export interface Failure {
  /** `altered` is any change that the evidence does not tell apart. The kinds after it blame no entry. */
  readonly kind: Change | 'altered' | 'bad_proof' | 'malformed' | 'untrusted' | 'unlinked' | 'partial';
  /** The first entry that is wrong, if the evidence points to one. */
  readonly entry: number | null;
  /** Whether signed hashes single out `entry`. If not, only `range` is proven. */
  readonly exact: boolean;
  /** The entries before `first` are as signed, and one from `first` to `last` is not. */
  readonly range: { readonly first: number; readonly last: number } | null;
  readonly message: string;
}

/** Ends a verification. `verifyBundle` turns it into a verdict. */
export class VerificationFailure extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

const wording: Record<Change, string> = {
  changed: 'was changed',
  removed: 'was removed',
  reordered: 'was reordered: another entry stands in its place',
  added: 'is a line that was added',
  cut_off: 'and all after it were cut off',
};

export function refusal(kind: Failure['kind'], message: string): VerificationFailure {
  return new VerificationFailure({ kind, entry: null, exact: false, range: null, message });
}

export function atEntry(kind: Change, entry: number, witness: string): VerificationFailure {
  const message = `Entry ${entry} ${wording[kind]}, according to ${witness}.`;
  return new VerificationFailure({ kind, entry, exact: true, range: { first: entry, last: entry }, message });
}

/** `suspect` comes from hashes or numbering that nobody signed, which a forger could have arranged. */
export function inRange(
  { start, end }: Span,
  witness: string,
  suspect?: { readonly kind: Change; readonly entry: number },
): VerificationFailure {
  const pointed = suspect && suspect.entry >= start && suspect.entry < end ? suspect : undefined;
  if (end - start === 1) {
    if (pointed) return atEntry(pointed.kind, start, witness);
    const message = `Entry ${start} is not the one that ${witness} signed.`;
    return new VerificationFailure({
      ...atEntry('changed', start, witness).failure,
      kind: 'altered',
      message,
    });
  }
  const proven = `Entries ${start} to ${end - 1} are not all as ${witness} signed them.`;
  return new VerificationFailure({
    kind: pointed?.kind ?? 'altered',
    entry: pointed?.entry ?? null,
    exact: false,
    range: { first: start, last: end - 1 },
    message: pointed
      ? `Entry ${pointed.entry} ${wording[pointed.kind]}, going by unsigned hashes and numbering. What is proven: ${proven}`
      : `${proven} Hashes were rewritten too, so only an earlier bundle can show which entry differs.`,
  });
}
