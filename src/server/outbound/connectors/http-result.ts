import { failureOf, readJson, readText } from './classify.js';
import type { Delivery } from './delivery.js';
import type { Answered } from './exchange.js';

/** What an HTTP API's answer says of the call. Any 2xx is a success, even if its body cannot be read. */
export function deliveryOf(answer: Answered): Delivery {
  const failure = failureOf(answer);
  if (failure) return failure;
  const success = { kind: 'succeeded', status: answer.status, body: undefined } as const;
  if (answer.interrupted) return { ...success, unread: answer.interrupted };
  if (answer.body.length === 0) return { ...success, result: { content: [] } };

  const media = /^(image|audio)\/[\w.-]+(?=\s*(;|$))/.exec(
    answer.headers['content-type']?.toLowerCase() ?? '',
  );
  if (media) {
    const block = { type: media[1] ?? '', mimeType: media[0], data: answer.body.toString('base64') };
    return { ...success, result: { content: [block] } };
  }
  const body = readJson(answer.body);
  if (body !== undefined) return { ...success, body };
  const text = readText(answer);
  return text === undefined
    ? { ...success, unread: 'unreadable' }
    : { ...success, result: { content: [{ type: 'text', text }] } };
}
