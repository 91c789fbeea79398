import { isJsonArray, isJsonObject, JsonNumber, type Json, type JsonObject } from '../../core/values/json.js';
import { ServiceError } from '../../server/platform/errors/service-error.js';
import { spokenIn, toolCallsIn } from './message-content.js';

const headFields = ['id', 'created', 'model', 'system_fingerprint', 'service_tier'];

export interface Choice {
  readonly finishReason: string;
  /** Its role and tool calls. It has words only once they are screened. */
  readonly message: JsonObject;
}

export interface Completion<Each extends Choice = Choice> {
  readonly head: JsonObject;
  readonly choices: readonly Each[];
  readonly usage: Json | undefined;
}

export interface UnscreenedChoice extends Choice {
  /** All that the model said. A tool call has no `field`, since it is passed on as it is. */
  readonly texts: readonly { readonly field?: string; readonly text: string }[];
}

/** Keeps only the fields that it knows, since any other could carry the model's words past screening. */
export function readCompletion(json: Json): Completion<UnscreenedChoice> {
  if (!isJsonObject(json) || !isJsonArray(json.choices) || json.choices.length === 0) throw notACompletion();
  const head = Object.entries(json).filter(
    ([name, value]) =>
      headFields.includes(name) && (typeof value === 'string' || value instanceof JsonNumber),
  );
  return {
    head: Object.fromEntries(head),
    choices: json.choices.map(readChoice),
    usage: numbersOf(json.usage),
  };
}

function readChoice(json: Json): UnscreenedChoice {
  if (!isJsonObject(json) || !isJsonObject(json.message)) throw notACompletion();
  const { message, finish_reason: reason } = json;
  const { tool_calls: calls, function_call: single, content } = message;
  if (isJsonArray(calls) && !calls.every(isJsonObject)) throw notACompletion();
  return {
    finishReason: typeof reason === 'string' && /^\w{1,40}$/.test(reason) ? reason : 'stop',
    message: {
      role: 'assistant',
      content: content === '' ? '' : null,
      refusal: null,
      ...(isJsonArray(calls) && { tool_calls: calls }),
      ...(isJsonObject(single) && { function_call: single }),
    },
    texts: [...spokenIn(message), ...toolCallsIn(message).map((text) => ({ text }))],
  };
}

function numbersOf(json: Json | undefined): Json | undefined {
  if (!isJsonObject(json)) return json instanceof JsonNumber ? json : undefined;
  return Object.fromEntries(
    Object.entries(json).flatMap(([name, value]) => {
      const numbers = numbersOf(value);
      return numbers === undefined ? [] : [[name, numbers]];
    }),
  );
}

function notACompletion(): ServiceError {
  return new ServiceError('model_unavailable', "The model's server did not answer with a chat completion.");
}
