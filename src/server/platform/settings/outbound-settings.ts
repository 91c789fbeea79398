import { CountersignError } from '../../../core/error.js';
import { readRange } from './address-rules.js';
import { readConnectorSettings } from './connector-settings.js';

const secretPrefix = 'COUNTERSIGN_SECRET_';

export interface EgressSettings {
  readonly origins: readonly string[];
  /** The addresses that are not public, and that a listed name may resolve to all the same. */
  readonly ranges: readonly string[];
}

export interface SecretSetting {
  /** The variable that holds it, without `_FILE`. */
  readonly variable: string;
  readonly origins: readonly string[];
  readonly source: { readonly value: string } | { readonly file: string };
}

type Environment = Readonly<Record<string, string | undefined>>;

export function secretVariable(name: string): string {
  return secretPrefix + name.toUpperCase();
}

export function readEgressSettings(env: Environment): EgressSettings {
  const origins: string[] = [];
  const ranges: string[] = [];
  for (const [index, entry] of entriesOf(env.COUNTERSIGN_EGRESS).entries()) {
    const origin = readOrigin(entry);
    const range = readRange(origin?.hostname.replace(/^\[|\]$/g, '') ?? entry);
    if (origin) origins.push(origin.origin);
    if (range) ranges.push(range);
    if (!origin && !range) {
      throw invalid(
        `Entry ${index + 1} of COUNTERSIGN_EGRESS must be an origin such as https://api.example.com, ` +
          'with no path or wildcard, or an address or range such as 10.0.0.0/8.',
      );
    }
  }
  return { origins, ranges };
}

export function readSecretSettings(env: Environment): SecretSetting[] {
  return Object.entries(env).flatMap(([name, untrimmed]) => {
    const text = untrimmed?.trim();
    if (!text || !name.startsWith(secretPrefix) || name.endsWith('_ORIGIN')) return [];
    if (name !== name.toUpperCase()) throw invalid(`Write ${name} in capitals.`);
    const variable = name.replace(/_FILE$/, '');
    const isFile = variable !== name;
    if (isFile && env[variable]?.trim()) throw invalid(`Set ${variable} or ${name}, not both.`);
    return [
      { variable, origins: originsOf(env, variable), source: isFile ? { file: text } : { value: text } },
    ];
  });
}

function originsOf(env: Environment, variable: string): string[] {
  const entries = entriesOf(env[`${variable}_ORIGIN`]);
  const origins =
    entries.length > 0
      ? entries.flatMap((entry) => readOrigin(entry)?.origin ?? [])
      : namesakeOrigins(env, variable);
  if (origins.length > 0 && origins.length >= entries.length) return origins;
  throw invalid(
    `${variable}_ORIGIN must name the origin that this secret is for, such as https://api.example.com, with no path.`,
  );
}

/** `psp_key` is for the connector `psp`, wherever the operator has said that is. */
function namesakeOrigins(env: Environment, variable: string): string[] {
  const [longest] = [...readConnectorSettings(env)]
    .filter(([name]) => `${variable}_`.startsWith(`${secretVariable(name)}_`))
    .sort(([a], [b]) => b.length - a.length);
  const { url, tokenUrl } = longest?.[1] ?? {};
  return [url, tokenUrl].flatMap((each) => (each === undefined ? [] : [new URL(each).origin]));
}

/** A path is refused, not dropped: whoever wrote one expects it to restrict something. */
function readOrigin(text: string): URL | undefined {
  if (!/^https?:\/\/[^*]+$/i.test(text) || !URL.canParse(text)) return undefined;
  const url = new URL(text);
  return url.href === `${url.origin}/` ? url : undefined;
}

function entriesOf(text: string | undefined): string[] {
  return text?.match(/[^\s,]+/g) ?? [];
}

function invalid(message: string): CountersignError {
  return new CountersignError('invalid_setting', message);
}
