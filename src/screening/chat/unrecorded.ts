import type { Message } from '../../store/conversations/conversation.js';
import { imageLabel } from './message-content.js';

export interface Recorded {
  readonly source: Message['source'];
  /** Each form in which a client may send it back, by `keyOf`. */
  readonly keys: readonly string[];
}

/** Clients trim a reply and write its tool calls' JSON afresh, so neither its spacing nor how it writes a fraction counts. */
export function keyOf({ source, text }: Message): string {
  if (source === 'model')
    return `model ${text.replace(/\s+/g, '').replace(/(?<![\d.])\d+\.\d+/g, (written) => String(Number(written)))}`;
  return `${source} ${(source === 'document' ? imageLabel.exec(text)?.[0] : undefined) ?? text}`;
}

/**
 * Says of each message in a chat's history whether it is yet to be recorded. It is if the history holds it more often
 * than the record does. A trimmed history defeats counting, so the turn that awaits a reply is new in any case, unless
 * it repeats the last one. Where a retry cannot be told from a new turn of a trimmed history, it is recorded again.
 */
export function unrecorded(history: readonly Message[], recorded: readonly Recorded[]): boolean[] {
  const sent = history.map((message) => ({ source: message.source, key: keyOf(message) }));
  const all = new Tally(recorded);
  const beyondCount = sent.map(({ key }) => !all.take(key));
  const dialogue = sent.filter(({ source }) => source !== 'system').map(({ key }) => key);
  if (repeatsEverything(dialogue, recorded)) return beyondCount;

  const turnEnd = recorded.findLastIndex(({ source }) => source !== 'model') + 1;
  const turnStart = recorded.slice(0, turnEnd).findLastIndex(({ source }) => source === 'model') + 1;
  const replies = recorded.slice(turnEnd);
  const replyAt = sent.findLastIndex(({ source }) => source === 'model');
  const reply = sent[replyAt];
  const hasMovedOn = reply
    ? beyondCount[replyAt] === true || replies.some(({ keys }) => keys.includes(reply.key))
    : replies.length > 0;
  const lastTurn = new Tally(hasMovedOn ? [] : recorded.slice(turnStart, turnEnd));
  const awaitsReplyFrom = reply ? replyAt + 1 : sent.findLastIndex(({ source }) => source !== 'system');
  return sent.map(
    ({ source, key }, at) =>
      (at >= awaitsReplyFrom && source !== 'system' && !lastTurn.take(key)) || beyondCount[at] === true,
  );
}

/** The record holds all of `keys` in their order, and no other words of the user or a tool. */
function repeatsEverything(keys: readonly string[], recorded: readonly Recorded[]): boolean {
  let matched = 0;
  for (const { source, keys: forms } of recorded) {
    if (forms.includes(keys[matched] ?? '')) matched++;
    else if (source === 'user' || source === 'tool') return false;
  }
  return matched === keys.length;
}

class Tally {
  readonly #left = new Map<string, number>();

  constructor(recorded: readonly Recorded[]) {
    for (const key of recorded.flatMap(({ keys }) => keys))
      this.#left.set(key, (this.#left.get(key) ?? 0) + 1);
  }

  /** False if none is left. */
  take(key: string): boolean {
    const left = this.#left.get(key) ?? 0;
    if (left > 0) this.#left.set(key, left - 1);
    return left > 0;
  }
}
