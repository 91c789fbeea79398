import { vi } from 'vitest';
import { BatchWriter } from '../../../src/store/writer/batch-writer.js';

/** Keeps the requests from the writer until all have arrived, so that they are one batch, in order. */
export async function inOneBatch<Reply>(requests: (() => Promise<Reply>)[]) {
  let open;
  const gate = new Promise((resolve) => (open = resolve));
  const submit = vi.spyOn(BatchWriter.prototype, 'submit');
  const replies: Promise<Reply>[] = [];
  for (const send of requests) {
    await new Promise<void>((arrived) => {
      submit.mockImplementation(async function (this: BatchWriter, submission) {
        arrived();
        await gate;
        return this.submit(submission);
      });
      replies.push(send());
    });
  }
  submit.mockRestore();
  open();
  return Promise.all(replies);
}
