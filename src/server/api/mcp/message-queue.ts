import type { Ticket } from '../../platform/quotas/ticket.js';
import { ServiceError } from '../../platform/errors/service-error.js';

/** Only the result of a proposal, which must be given once it is made, can take a batch's answer past this, and is its last. */
export const maxBatchAnswerBytes = 4 * 1024 * 1024;

const batchTooLarge = new ServiceError(
  'batch_too_large',
  'Nothing was done for this message: there is no room for its answer in this batch. Send it again by itself.',
);

export interface Sized<Result> {
  readonly result: Result;
  readonly bytes: number;
  /** It can be left out, and asked for again. */
  readonly isRead?: boolean | undefined;
}

/** Answers the messages of one request one after another, and starts none once their answers take too much. */
export class MessageQueue {
  #last: Promise<unknown> = Promise.resolve();
  #totalBytes = 0;
  #lastBytes: number | undefined;
  #isFull = false;

  constructor(
    private readonly ticket: Ticket,
    private readonly messageCount: number,
  ) {}

  run<Result>(answer: () => Promise<Sized<Result>>): Promise<Result> {
    const answered = this.#last.then(async () => {
      if (this.#lastBytes !== undefined) {
        this.#isFull ||=
          !this.ticket.holdAnswer(this.#lastBytes) ||
          !this.ticket.hasRoomToAnswer ||
          this.#totalBytes >= maxBatchAnswerBytes;
      }
      if (this.#isFull) throw batchTooLarge;
      if (this.#lastBytes !== undefined) await this.ticket.yield();
      this.#lastBytes = 0;
      const { result, bytes, isRead } = await answer();
      if (isRead && this.messageCount > 1 && this.#totalBytes + bytes > maxBatchAnswerBytes) {
        this.#isFull = true;
        throw batchTooLarge;
      }
      this.#lastBytes = bytes;
      this.#totalBytes += bytes;
      return result;
    });
    this.#last = answered.catch(() => undefined);
    return answered;
  }

  /** The library can answer before every message has run, as when two share an id. */
  async finish(): Promise<void> {
    await this.#last;
    this.ticket.releaseAnswer();
  }
}
