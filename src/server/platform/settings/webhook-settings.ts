import { CountersignError } from '../../../core/error.js';

export const eventTypes = [
  'proposal.held',
  'proposal.denied',
  'agent.frozen',
  'agent.unfrozen',
  'decision.undone',
] as const;
export type EventType = (typeof eventTypes)[number];

/** It comes from no leaf, and is sent only to an endpoint that lists it. */
export const checkpointType = 'log.checkpoint';

const prefix = 'COUNTERSIGN_WEBHOOK_';
const unitMs: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000 };
const defaultInterval = '1m';
const maxIntervalMs = 24 * 3_600_000;

export interface WebhookSetting {
  readonly variable: string;
  /** Its place in the log is kept under this name. */
  readonly name: string;
  readonly url: string;
  /** The name of the signing secret. */
  readonly secret: string;
  readonly events: readonly EventType[];
  /** The least time between checkpoints. Absent: it is sent none. */
  readonly checkpointIntervalMs?: number;
}

/** Each is `URL secret=NAME [events=A,B] [every=5m]`. Errors quote nothing, since a URL may hold a token. */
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
  const every = option('every');
  const optionCount = [secret, listed, every].filter((given) => given !== undefined).length;
  if (!url || !/^https?:$/.test(url.protocol) || !secret || words.length !== optionCount)
    throw invalid('must look like: https://example.com/hook secret=NAME events=proposal.held,agent.frozen');
  if (url.username || url.password) throw invalid('must not have a user or a password in its URL.');
  if (secret.startsWith('whsec_') || !/^\w+$/.test(secret))
    throw invalid('must name its secret, not hold it: secret=hook means COUNTERSIGN_SECRET_HOOK.');
  const known = [...eventTypes, checkpointType];
  if (listed?.some((type) => !known.includes(type)))
    throw invalid(`lists an unknown event. There are: ${known.join(', ')}.`);
  const events = eventTypes.filter((type) => listed?.includes(type) ?? true);
  const [, count, unit = ''] = /^(\d+)([smh])$/.exec(every ?? defaultInterval) ?? [];
  const intervalMs = Number(count) * (unitMs[unit] ?? 0);
  if (!(intervalMs > 0 && intervalMs <= maxIntervalMs))
    throw invalid('needs every= to be from 1s to 24h, as in every=5m.');
  const checkpointIntervalMs = listed?.includes(checkpointType) ? intervalMs : undefined;
  if (every !== undefined && checkpointIntervalMs === undefined)
    throw invalid(`has every=, which needs ${checkpointType} in events=.`);
  return {
    variable,
    name: variable.slice(prefix.length).toLowerCase(),
    url: url.href,
    secret,
    events,
    checkpointIntervalMs,
  };
}
