import { createHash } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import type { Egress, Exchange } from '../connectors/egress.js';
import { secretVariable } from '../../platform/settings/outbound-settings.js';
import type { Secrets } from '../connectors/secrets.js';
import { CountersignError } from '../../../core/error.js';
import type { WebhookEvent } from './events.js';
import type { WebhookSetting } from '../../platform/settings/webhook-settings.js';

export const webhookTimeoutMs = 15_000;
/** The least that Standard Webhooks allows. */
const minSecretBytes = 24;

/** A receiver of webhooks. Making one throws unless the settings let it be called. */
export class Endpoint {
  /** Stands for its URL in the database. */
  readonly urlHash: string;
  readonly #url: URL;
  readonly #signer: Webhook;

  constructor(
    readonly setting: WebhookSetting,
    private readonly egress: Egress,
    secrets: Secrets,
    /** Named in each event, since several tenants may tell one receiver. */
    private readonly tenant?: string,
  ) {
    const { variable, url, secret } = setting;
    this.#url = new URL(url);
    this.urlHash = createHash('sha256').update(url).digest('hex');
    const { origin } = this.#url;
    if (!egress.allows(origin)) throw invalid(`${variable} needs its origin in COUNTERSIGN_EGRESS.`);
    const source = secretVariable(secret);
    const value = secrets.valueFor(secret, origin);
    if (value === undefined)
      throw invalid(
        `${variable} needs the secret that it names: set COUNTERSIGN_SECRET_<NAME>, and the URL's origin in COUNTERSIGN_SECRET_<NAME>_ORIGIN.`,
      );
    const encoded = value.replace(/^whsec_/, '');
    const key = Buffer.from(encoded, 'base64');
    if (key.length < minSecretBytes || key.toString('base64') !== encoded)
      throw invalid(
        `${source} must be at least ${minSecretBytes} bytes in base64. Make one with: echo whsec_$(openssl rand -base64 32)`,
      );
    this.#signer = new Webhook(value);
  }

  /** One attempt, with a timestamp and a signature of its own. */
  send({ id, ...payload }: WebhookEvent): Promise<Exchange> {
    const body = JSON.stringify({ ...payload, data: { ...payload.data, tenant: this.tenant } });
    const now = new Date();
    const headers = {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
      'webhook-signature': this.#signer.sign(id, now, body),
    };
    return this.egress.request({
      url: this.#url,
      method: 'POST',
      headers,
      body,
      timeoutMs: webhookTimeoutMs,
    });
  }
}

function invalid(message: string): CountersignError {
  return new CountersignError('invalid_setting', message);
}
