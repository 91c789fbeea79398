import type { IncomingHttpHeaders } from 'node:http';
import { Injectable } from '@nestjs/common';
import { readJson, readRetryAfter } from '../../server/outbound/connectors/classify.js';
import { Credentials, type Target } from '../../server/outbound/connectors/credentials.js';
import type { Answered } from '../../server/outbound/connectors/egress.js';
import { Secrets } from '../../server/outbound/connectors/secrets.js';
import { maxMessageCharacters } from '../../store/conversations/limits.js';
import type { History } from '../../server/api/conversations/message-screen.js';
import { isJsonObject, type Json, type JsonObject } from '../../core/values/json.js';
import { stringifyJson } from '../../core/values/stringify.js';
import { ContractStore } from '../../store/contracts/contract-store.js';
import { Screener } from '../screener.js';
import { ServiceError } from '../../server/platform/errors/service-error.js';
import { ChatOptions } from './chat-options.js';
import { labelOf, type ModelApi } from './model-api.js';

/** The model's server refused a request. Its words have been scrubbed and screened. */
export class ModelError extends ServiceError {
  constructor(
    status: number,
    message: string,
    readonly labels: { readonly type?: string; readonly code?: string; readonly param?: string },
    retryAfterSeconds: number | undefined,
  ) {
    super('model_error', message, { upstreamStatus: status, retryAfterSeconds });
  }
}

/** A connector's own timeout is too short for a model. This is just under the five minutes that undici waits. */
const modelTimeoutMs = 290_000;

const unusable = new Map([
  ['no_address', 'Neither the contract nor a setting says where the connector is.'],
  ['egress', "The connector's origin is not in COUNTERSIGN_EGRESS."],
  ['secret', "The connector's secret is not set, or not tied to its origin."],
]);

/** Asks the model. Of the caller's headers it sends only those that the API names, so no token is passed on. */
@Injectable()
export class ModelClient {
  constructor(
    private readonly options: ChatOptions,
    private readonly contracts: ContractStore,
    private readonly credentials: Credentials,
    private readonly secrets: Secrets,
    private readonly screener: Screener,
  ) {}

  async target(api: ModelApi, given: IncomingHttpHeaders): Promise<Target> {
    if (this.options.connector === undefined)
      throw new ServiceError('chat_off', 'The chat proxy is off. COUNTERSIGN_CHAT_CONNECTOR switches it on.');
    const { operations } = await this.contracts.active();
    const connector = [...operations.values()].find(
      ({ connector: { name }, endpoint }) => name === this.options.connector && endpoint.type === 'http',
    )?.connector;
    if (!connector)
      throw misconfigured('COUNTERSIGN_CHAT_CONNECTOR names no HTTP connector of the active contract.');
    const target = await this.credentials.targetOf(connector, performance.now() + connector.timeoutMs);
    if ('kind' in target) {
      const advice = unusable.get(target.cause);
      throw advice === undefined ? unanswered(target.cause) : misconfigured(advice);
    }
    const url = new URL(`${target.url.href.replace(/\/$/, '')}${api.path}`);
    const headers: Record<string, string> = {
      accept: 'application/json',
      'content-type': 'application/json',
    };
    for (const [name, usual] of Object.entries(api.headers)) {
      const value = given[name] ?? usual;
      if (typeof value === 'string') headers[name] = value;
    }
    for (const [name, value] of Object.entries(target.headers)) headers[name.toLowerCase()] = value;
    return { ...target, url, headers };
  }

  /** Resolves to the answer without the secret, or to null if it is not JSON. */
  async complete(target: Target, request: JsonObject, history: History, signal: AbortSignal): Promise<Json> {
    const body = stringifyJson(request);
    const answer = await target.egress.request({
      url: target.url,
      headers: target.headers,
      method: 'POST',
      body,
      timeoutMs: modelTimeoutMs,
      signal,
    });
    if (answer.kind !== 'answered') throw unanswered(answer.cause);
    if (answer.status === 401) target.dropToken?.();
    if (answer.status < 400 && answer.interrupted) throw unanswered(answer.interrupted);
    const json = this.secrets.scrub(readJson(answer.body) ?? null, target.url.origin);
    if (answer.status >= 400) throw await this.#errorOf(answer, json, history);
    if (answer.status >= 300) throw unanswered('redirect');
    return json;
  }

  /** Some servers quote what the model generated, so the message is screened and any other text is left out. */
  async #errorOf({ status, headers }: Answered, json: Json, history: History): Promise<ModelError> {
    const error = isJsonObject(json) ? (json.error ?? json) : null;
    const { message, type, code, param } = isJsonObject(error) ? error : ({ message: error } as JsonObject);
    const { text } =
      typeof message === 'string' && message.length <= maxMessageCharacters
        ? await this.screener.screen({ source: 'model', text: message }, history)
        : { text: `The model's server answered with status ${status}.` };
    const labels = { type: labelOf(type), code: labelOf(code), param: labelOf(param) };
    const waitMs = readRetryAfter(headers['retry-after'], Date.now());
    const wait = waitMs === undefined ? undefined : Math.ceil(waitMs / 1000);
    return new ModelError(status < 600 ? status : 502, text, labels, wait);
  }
}

function misconfigured(detail: string): ServiceError {
  return new ServiceError('chat_misconfigured', detail, { isFinal: true });
}

function unanswered(cause: string): ServiceError {
  return cause.endsWith('timeout')
    ? new ServiceError('model_timeout', 'The model did not answer in time.')
    : new ServiceError('model_unavailable', `No whole answer came from the model (${cause}).`);
}
