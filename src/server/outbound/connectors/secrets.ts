import { readFileSync } from 'node:fs';
import { CountersignError } from '../../../core/error.js';
import type { Json } from '../../../core/values/json.js';
import type { ConnectorSettings, Program } from '../../platform/settings/connector-settings.js';
import { secretVariable, type SecretSetting } from '../../platform/settings/outbound-settings.js';
import { echoesOf, scrub, type Echoes } from './scrub.js';

/** Of a program's variables, those that are scrubbed. Others, such as a folder, rightly show in its answers. */
const credentialName = /KEY|TOKEN|SECRET|PASS|_PWD|CREDENTIAL|AUTH(?!OR_)|COOKIE|DSN|(?:^|_)PAT(?:_|$)/i;
/** A shorter value is a switch such as `true`, and would match ordinary text. */
const minCredentialChars = 6;
/** An answer may still be on its way for a token that has been replaced. */
const tokensKept = 3;

/** What stands for an origin where a connector is a program. */
export function programOrigin(connector: string): string {
  return `stdio:${connector}`;
}

interface Secret {
  readonly value: string;
  readonly origins: readonly string[];
  readonly echoes: Echoes;
}

/** The only way to a secret. The values are in a private field, which no logger or inspector prints. */
export class Secrets {
  readonly #byVariable = new Map<string, Secret>();
  /** What is only scrubbed, by who holds it. */
  readonly #passedOn = new Map<string, Secret[]>();

  constructor(settings: readonly SecretSetting[], connectors: ConnectorSettings = new Map()) {
    for (const setting of settings) {
      const value = valueOf(setting);
      this.#byVariable.set(setting.variable, { value, origins: setting.origins, echoes: echoesOf(value) });
    }
    for (const [name, { program }] of connectors) {
      const origins = [programOrigin(name)];
      const values = program ? credentialsOf(program) : [];
      this.#passedOn.set(
        name,
        values.map((value) => ({ value, origins, echoes: echoesOf(value) })),
      );
    }
  }

  /** From now on, this token is scrubbed from the answers of `origin`. */
  remember(holder: string, value: string, origin: string): void {
    const tokens = [
      ...(this.#passedOn.get(holder) ?? []),
      { value, origins: [origin], echoes: echoesOf(value) },
    ];
    this.#passedOn.set(holder, tokens.slice(-tokensKept));
  }

  /** `undefined` if it is not set, or the operator has not tied it to `origin`. */
  valueFor(name: string, origin: string): string | undefined {
    const secret = this.#byVariable.get(secretVariable(name));
    return secret?.origins.includes(origin) ? secret.value : undefined;
  }

  /** An answer from `origin`, without any of the secrets that it may have been sent. */
  scrub(answer: Json, origin: string): Json {
    const known = [...this.#byVariable.values(), ...[...this.#passedOn.values()].flat()].filter(
      ({ origins }) => origins.includes(origin),
    );
    // The longest goes first, since another may be a part of it.
    known.sort((a, b) => b.value.length - a.value.length);
    return known.reduce((json, { echoes }) => scrub(json, echoes), answer);
  }
}

/** The values of variables and options that are named like credentials, and the passwords in URLs. */
function credentialsOf({ command, env }: Program): string[] {
  const options = command.flatMap((text, index): [string, string][] => {
    const [, name, value = command[index + 1]] = /^--([\w-]+)(?:=(.*))?$/.exec(text) ?? [];
    return name === undefined || value === undefined || value.startsWith('-') ? [] : [[name, value]];
  });
  const named = [...Object.entries(env), ...options].flatMap(([name, value]) =>
    credentialName.test(name) ? [value] : [],
  );
  const passwords = [...command, ...Object.values(env)].flatMap(
    (text) => /:\/\/[^/@:]*:([^/]+)@/.exec(text)?.[1] ?? [],
  );
  return [...named, ...passwords].filter(({ length }) => length >= minCredentialChars);
}

export function valueOf({ variable, source }: SecretSetting): string {
  const value = 'value' in source ? source.value : readSecretFile(variable, source.file);
  if (/^[ -~]+$/.test(value)) return value;
  throw new CountersignError(
    'invalid_setting',
    `${variable}${'file' in source ? '_FILE' : ''} must hold one line of printable ASCII.`,
  );
}

function readSecretFile(variable: string, file: string): string {
  try {
    return readFileSync(file, 'utf8').trim();
  } catch (error) {
    // The error quotes the path, which may be the secret itself, put in the wrong variable.
    const { code = 'unknown' } = error as NodeJS.ErrnoException;
    throw new CountersignError('invalid_setting', `The file in ${variable}_FILE cannot be read (${code}).`);
  }
}
