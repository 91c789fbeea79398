import type { SuspensionReport } from '../core/contract/suspension.js';

/** One line for each error, with what it suspends. */
export function describeSuspension({ file, line, message, actions, agents_only }: SuspensionReport): string {
  const who = agents_only ? 'agents are' : 'everyone is';
  return `The active contract has an error at ${file}:${line}. ${message} Until it is replaced, ${who} denied ${actions.join(', ')}.`;
}
