import { CountersignError } from '../error.js';
import { eventTypes, type EventType } from './events.js';

const prefix = 'COUNTERSIGN_WEBHOOK_';

export interface WebhookSetting {
  readonly variable: string;
  /** Its place in the log is kept under this name. */
  readonly name: string;
  readonly url: string;
  /** The name of the signing secret. */
  readonly secret: string;
  readonly events: readonly EventType[];
}

/** Each is `URL secret=NAME [events=A,B]`. Errors quote nothing, since a URL may hold a token. */
export function readWebhookSettings(env: Readonly<Record<string, string | undefined>>): WebhookSetting[] {
  return Object.entries(env).flatMap(([variable, text]) =>
    variable.startsWith(prefix) && text?.trim() ? [readSetting(variable, text)] : [],
  );
}

function readSetting(variable: string, text: string): WebhookSetting {
  const invalid = (problem: string): Error =>
    new CountersignError('invalid_setting', `${variable} ${problem}`);
  if (!/^[A-Z\d_]+$/.test(variable)) throw invalid('must be named in capitals, digits and underscores.');
  const [address = '', ...words] = text
    .trim()
    .replace(/\s*,\s*/g, ',')
    .split(/\s+/);
  const option = (key: string): string | undefined =>
    words.find((word) => word.startsWith(`${key}=`))?.slice(key.length + 1);
  const url = URL.parse(address);
  const secret = option('secret');
  const listed = option('events')?.split(',');
  if (!url || !/^https?:$/.test(url.protocol) || !secret || words.length !== (listed ? 2 : 1))
    throw invalid('must look like: https://example.com/hook secret=NAME events=proposal.held,agent.frozen');
  if (url.username || url.password) throw invalid('must not have a user or a password in its URL.');
  if (secret.startsWith('whsec_') || !/^\w+$/.test(secret))
    throw invalid('must name its secret, not hold it: secret=hook means COUNTERSIGN_SECRET_HOOK.');
  if (listed?.some((type) => !eventTypes.includes(type as EventType)))
    throw invalid(`lists an unknown event. There are: ${eventTypes.join(', ')}.`);
  const events = (listed as EventType[] | undefined) ?? eventTypes;
  return { variable, name: variable.slice(prefix.length).toLowerCase(), url: url.href, secret, events };
}
