import { readFileSync } from 'node:fs';
import { CountersignError } from '../../../core/error.js';
import type { Json } from '../../../core/values/json.js';
import { secretVariable, type SecretSetting } from '../../platform/settings/outbound-settings.js';
import { echoesOf, scrub, type Echoes } from './scrub.js';

interface Secret {
  readonly value: string;
  readonly origins: readonly string[];
  readonly echoes: Echoes;
}

/** The only way to a secret. The values are in a private field, which no logger or inspector prints. */
export class Secrets {
  readonly #byVariable = new Map<string, Secret>();

  constructor(settings: readonly SecretSetting[]) {
    for (const setting of settings) {
      const value = valueOf(setting);
      this.#byVariable.set(setting.variable, { value, origins: setting.origins, echoes: echoesOf(value) });
    }
  }

  /** `undefined` if it is not set, or the operator has not tied it to `origin`. */
  valueFor(name: string, origin: string): string | undefined {
    const secret = this.#byVariable.get(secretVariable(name));
    return secret?.origins.includes(origin) ? secret.value : undefined;
  }

  /** An answer from `origin`, without any of the secrets that it may have been sent. */
  scrub(answer: Json, origin: string): Json {
    const known = [...this.#byVariable.values()].filter(({ origins }) => origins.includes(origin));
    // The longest goes first, since another may be a part of it.
    known.sort((a, b) => b.value.length - a.value.length);
    return known.reduce((json, { echoes }) => scrub(json, echoes), answer);
  }
}

function valueOf({ variable, source }: SecretSetting): string {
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
