import { randomUUID } from 'node:crypto';
import {
  isJsonArray,
  isJsonObject,
  JsonNumber,
  type Json,
  type JsonObject,
} from '../../../core/values/json.js';
import { ServiceError } from '../../platform/errors/service-error.js';

/** The library copies and checks all that it is shown, several times over. A full batch needs about 1,000. */
export const maxProtocolValues = 5000;

/** The keys of `_meta` that the library or the service reads. */
const knownMeta = /^(progressToken$|io\.modelcontextprotocol\/|countersign\/)/;

/**
 * The MCP library holds numbers as doubles and rebuilds the objects that it checks. So for one request
 * it is given stand-ins for tool arguments, for results, and for the numbers in its other answers.
 */
export class ExactWire {
  readonly #arguments: JsonObject[] = [];
  readonly #texts: string[] = [];
  // Made after the request arrived and never sent, so no stored or proposed text can hold it.
  readonly #mark = randomUUID();
  #values = 0;

  /** A message, or a batch of them, as the library is to see it. */
  inbound(body: Json): unknown {
    return this.#copy(isJsonArray(body) ? body.map((one) => this.#trim(one)) : this.#trim(body));
  }

  /** The arguments as they were sent, for those that the library hands to a handler. */
  argumentsOf(seen: Readonly<Record<string, unknown>> | undefined): JsonObject {
    return this.#arguments[Number(seen?.index)] ?? {};
  }

  /** An object that becomes this JSON text in the answer. */
  standIn(text: string): Record<string, number> {
    return { [this.#mark]: this.#texts.push(text) - 1 };
  }

  /** A value that the library must look into, with a stand-in for each exact number. */
  outbound(value: object): unknown {
    const text = JSON.stringify(value, (_key, member: unknown) =>
      member instanceof JsonNumber ? this.standIn(member.text) : member,
    );
    return JSON.parse(text);
  }

  /** The library's answer, with each stand-in replaced. */
  restore(text: string): string {
    const [first = '', ...parts] = text.split(`{"${this.#mark}":`);
    const restored = parts.map((part) =>
      part.replace(/^(\d+)\}/, (_, index: string) => this.#texts[Number(index)] ?? 'null'),
    );
    return first + restored.join('');
  }

  #trim(message: Json): Json {
    if (!isJsonObject(message) || !isJsonObject(message.params)) return message;
    const params = { ...message.params };
    if (isJsonObject(params._meta))
      params._meta = Object.fromEntries(Object.entries(params._meta).filter(([key]) => knownMeta.test(key)));
    if (message.method === 'tools/call' && isJsonObject(params.arguments))
      params.arguments = { index: String(this.#arguments.push(params.arguments) - 1) };
    return { ...message, params };
  }

  #copy(value: Json): unknown {
    if (++this.#values > maxProtocolValues) {
      const detail = `Besides tool arguments, a request may hold at most ${maxProtocolValues} values.`;
      throw new ServiceError('too_many_values', detail);
    }
    if (value instanceof JsonNumber) return Number(value.text);
    if (isJsonArray(value)) return value.map((item) => this.#copy(item));
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, this.#copy(member)]));
  }
}
