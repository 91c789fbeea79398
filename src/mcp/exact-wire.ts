import { randomUUID } from 'node:crypto';
import { isJsonArray, isJsonObject, JsonNumber, type Json, type JsonObject } from '../json/json.js';
import { stringifyJson } from '../json/stringify.js';

/**
 * The MCP library holds numbers as doubles and rebuilds the objects that it checks. So for one request
 * it is given tickets in place of tool arguments, and of the numbers in its answers.
 */
export class ExactWire {
  readonly #arguments: JsonObject[] = [];
  // Made after the request arrived and never sent, so no stored or proposed text can hold it.
  readonly #mark = randomUUID();

  /** A message, or a batch of them, as the library is to see it. */
  inbound(body: Json): unknown {
    const messages = isJsonArray(body) ? body.map((one) => this.#withTicket(one)) : this.#withTicket(body);
    return JSON.parse(stringifyJson(messages));
  }

  /** The arguments as they were sent, for those that the library hands to a handler. */
  argumentsOf(seen: Readonly<Record<string, unknown>> | undefined): JsonObject {
    return this.#arguments[Number(seen?.ticket)] ?? {};
  }

  /** A part of a result, as the library is to see it. */
  outbound(value: object): unknown {
    const text = JSON.stringify(value, (_key, member: unknown) =>
      member instanceof JsonNumber ? this.#mark + member.text : member,
    );
    return JSON.parse(text);
  }

  /** The library's answer, with each number put back digit for digit. */
  restore(text: string): string {
    const [first = '', ...marked] = text.split(`"${this.#mark}`);
    return first + marked.map((part) => part.replace('"', '')).join('');
  }

  #withTicket(message: Json): unknown {
    if (!isJsonObject(message) || message.method !== 'tools/call') return message;
    const { params } = message;
    if (!isJsonObject(params) || !isJsonObject(params.arguments)) return message;
    const ticket = this.#arguments.push(params.arguments) - 1;
    return { ...message, params: { ...params, arguments: { ticket } } };
  }
}
