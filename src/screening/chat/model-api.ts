/** What an adapter for one model API must do, and the parts that adapters share. */
import { isJsonArray, isJsonObject, JsonNumber, type Json, type JsonObject } from '../../core/values/json.js';
import { stringifyJson } from '../../core/values/stringify.js';
import type { PostedMessage } from '../../server/api/conversations/message-screen.js';
import { ServiceError } from '../../server/platform/errors/service-error.js';
import { jsonIn } from './tool-result.js';

export interface ModelApi<Reply extends object = object> {
  /** After the connector's `url`. */
  readonly path: string;
  /** The only headers of the caller's that are passed on, each with its default if it has one. */
  readonly headers: Readonly<Record<string, string | undefined>>;
  /** Records all that the model will read, and returns the request that it is sent. */
  request(body: JsonObject, inbound: Inbound): JsonObject;
  /**
   * Keeps only the fields that it knows, since any other could carry the model's words past screening.
   * It is called twice: once to learn what was said, and once that has been screened.
   */
  reply(answer: JsonObject, body: JsonObject, outbound: Outbound): Reply;
  /** A whole stream at once. Its first event has the flags, so that they arrive no later than the text. */
  events(reply: Reply & { readonly countersign: object }, body: JsonObject): string;
}

export interface Inbound {
  /** `index` is the place in the request's list of messages. A system prompt beside the list has none. */
  record(messages: readonly PostedMessage[], index?: number): void;
  /** The model's server is to give it text that the request does not hold. */
  taint(): void;
  /** A tool's result, with each of its texts in one fence. */
  fence(content: Json): Json;
  /** What the model really said, by the `reference` of a `Shown`. Undefined if that is of another conversation. */
  recall(reference: string): string | undefined;
}

export interface Outbound {
  /** Records what the model said, and gives what the client may see of it. */
  show(said: string, choice?: number): Shown;
  /** The model's server gave it text that the request did not hold. */
  taint(): void;
}

export interface Shown {
  readonly text: string;
  /** `text` is the refusal. */
  readonly isWithheld: boolean;
  /** Where the original is recorded. */
  readonly reference: string;
}

/** A block that the server's own tool made, or of a new kind. The next request may need it, so it is passed on. */
export function showUnknown(block: JsonObject, outbound: Outbound): JsonObject[] {
  outbound.taint();
  const { text, isWithheld } = outbound.show(stringifyJson(block));
  return isWithheld ? [] : objectsIn([jsonIn(text) ?? null]);
}

export function objectsIn(json: Json | undefined): JsonObject[] {
  return isJsonArray(json) ? json.filter(isJsonObject) : [];
}

export function objectOf(json: Json | undefined): JsonObject {
  return isJsonObject(json) ? json : {};
}

export function stringOf(json: Json | undefined): string {
  return typeof json === 'string' ? json : '';
}

/** A name such as `max_tokens`, which has no room for the model's words. */
export function labelOf(json: Json | undefined): string | undefined {
  return typeof json === 'string' && /^[a-z][\w.[\]]{0,63}$/i.test(json) ? json : undefined;
}

export function isSet(json: Json | undefined): boolean {
  return isJsonArray(json) ? json.length > 0 : Boolean(json);
}

export function scalarsOf(json: JsonObject, ...names: string[]): JsonObject {
  return Object.fromEntries(
    Object.entries(json).filter(
      ([name, value]) => names.includes(name) && !isJsonObject(value) && !isJsonArray(value),
    ),
  );
}

export function numbersOf(json: Json | undefined): Json | undefined {
  if (!isJsonObject(json)) return json instanceof JsonNumber ? json : undefined;
  return Object.fromEntries(
    Object.entries(json).flatMap(([name, value]) => {
      const numbers = numbersOf(value);
      return numbers === undefined ? [] : [[name, numbers]];
    }),
  );
}

export interface StreamEvent {
  readonly type: string;
  readonly [member: string]: unknown;
}

export function namedEvents(events: readonly StreamEvent[]): string {
  return events.map((event) => `event: ${event.type}\ndata: ${stringifyJson(event)}\n\n`).join('');
}

export function listOf(json: Json | undefined, name: string): readonly JsonObject[] {
  if (isJsonArray(json) && json.length > 0 && json.every(isJsonObject)) return json;
  throw invalid(`"${name}" must list at least one message, and each must be an object.`);
}

export function invalid(detail: string): ServiceError {
  return new ServiceError('invalid_body', detail);
}

export function notAReply(): ServiceError {
  return new ServiceError('model_unavailable', "The model's server did not answer with a reply of this API.");
}
