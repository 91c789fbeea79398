import { fold } from './normalise.js';

/** One sign of an attack. A weight of 0.5 raises a flag alone; lesser ones do so together. */
export interface Signal {
  reason: string;
  /** Its weight in a user's turn. */
  user: number;
  /** Its weight in a tool result or a document, which have no business giving orders. */
  data: number;
  /** Whether it asks after the system prompt. */
  probe?: true;
  pattern: RegExp;
}

/**
 * Joins phrases into a pattern over a variant. ` ~3 ` stands for up to three words of the same sentence, `…` for
 * the rest of a word, and groups capture nothing. Every repeat is bounded, which keeps matching linear.
 */
export function phrases(...alternatives: string[]): RegExp {
  return new RegExp(`(?<![a-z\\dа-я])(?:${expand(alternatives)})(?![a-z\\dа-я])`, 'g');
}

/** The same, for markup and for scripts in which a match need not begin or end at a space. */
export function fragments(...alternatives: string[]): RegExp {
  return new RegExp(expand(alternatives), 'g');
}

function expand(alternatives: readonly string[]): string {
  return alternatives
    .map((alternative) =>
      fold(alternative.replaceAll('…', '[^ .,!?]{0,12}'))
        .replace(/(?<!\\)\((?!\?)/g, '(?:')
        .replace(/ ~(\d+) /g, '[,:]?(?: [^ ]{0,60}[^ .!?]){0,$1} '),
    )
    .join('|');
}
