import { isJsonArray, isJsonObject, type JsonObject } from '../../core/values/json.js';
import { stringifyJson } from '../../core/values/stringify.js';
import type { ScreenedCompletion } from './chat-proxy.js';

export function asJson({ head, choices, usage, flags }: ScreenedCompletion): string {
  return stringifyJson({
    ...head,
    object: 'chat.completion',
    choices: choices.map(({ message, finishReason }, index) => choiceOf(index, { message }, finishReason)),
    usage,
    countersign: { flags },
  });
}

/** The events of a stream, all at once. The first chunk has the flags, so that they arrive no later than the text. */
export function asEvents({ head, choices, usage, flags }: ScreenedCompletion, withUsage: boolean): string {
  const steps = choices.flatMap(({ message, finishReason }, index) => [
    choiceOf(index, { delta: deltaOf(message) }, null),
    choiceOf(index, { delta: {} }, finishReason),
  ]);
  const chunks = [
    ...steps.map((step, at) => ({
      choices: [step],
      ...(withUsage && { usage: null }),
      ...(at === 0 && { countersign: { flags } }),
    })),
    ...(withUsage && usage !== undefined ? [{ choices: [], usage }] : []),
  ];
  const events = chunks.map((chunk) => stringifyJson({ ...head, object: 'chat.completion.chunk', ...chunk }));
  return [...events, '[DONE]'].map((data) => `data: ${data}\n\n`).join('');
}

function choiceOf(index: number, said: object, finishReason: string | null): object {
  return { index, ...said, logprobs: null, finish_reason: finishReason };
}

function deltaOf(message: JsonObject): object {
  const { tool_calls: calls } = message;
  if (!isJsonArray(calls)) return message;
  return { ...message, tool_calls: calls.filter(isJsonObject).map((call, index) => ({ ...call, index })) };
}
