import { z } from 'zod';
import { CountersignError } from '../../../core/error.js';

/** Where the operator says a connector is. It outranks the contract's `url`. */
export interface ConnectorSetting {
  readonly url?: string;
  readonly program?: Program;
  readonly tokenUrl?: string;
}

/** An MCP server that speaks over its standard streams. */
export interface Program {
  readonly command: readonly [string, ...string[]];
  /** All that it is given. */
  readonly env: Readonly<Record<string, string>>;
}

/** By the connector's name in lower case. */
export type ConnectorSettings = ReadonlyMap<string, ConnectorSetting>;

type Environment = Readonly<Record<string, string | undefined>>;

const prefix = 'COUNTERSIGN_CONNECTOR_';
/** Without these, `npx`, `uvx` and any script with a `#!/usr/bin/env` line cannot start. */
const alwaysPassed = ['PATH', 'HOME'];

const argument = z.string().regex(/^[^\0]*$/);
const commandSchema = z.tuple([argument.min(1)], argument);
const variablesSchema = z.record(z.string().regex(/^[a-z_]\w*$/i), argument);

export function connectorVariable(
  name: string,
  setting: 'URL' | 'COMMAND' | 'ENV' | 'TOKEN_ENDPOINT',
): string {
  return `${prefix}${name.toUpperCase()}_${setting}`;
}

/** Errors never quote a value, since a command or a URL may hold a key. */
export function readConnectorSettings(env: Environment): ConnectorSettings {
  const names = Object.entries(env).flatMap(([variable, text]) => {
    if (!variable.startsWith(prefix) || !text?.trim()) return [];
    if (variable !== variable.toUpperCase()) throw invalid(`Write ${variable} in capitals.`);
    const [, name] = /^(\w+)_(?:URL|COMMAND|ENV|TOKEN_ENDPOINT)$/.exec(variable.slice(prefix.length)) ?? [];
    if (name === undefined)
      throw invalid(
        `${variable} is not a setting. A connector's end in _URL, _COMMAND, _ENV or _TOKEN_ENDPOINT.`,
      );
    return [name.toLowerCase()];
  });
  return new Map(names.map((name) => [name, readConnector(name, env)]));
}

function readConnector(name: string, env: Environment): ConnectorSetting {
  const url = readUrl(connectorVariable(name, 'URL'), env);
  const program = readProgram(name, env);
  if (url && program)
    throw invalid(
      `Set ${connectorVariable(name, 'URL')} or ${connectorVariable(name, 'COMMAND')}, not both.`,
    );
  return { url, program, tokenUrl: readUrl(connectorVariable(name, 'TOKEN_ENDPOINT'), env) };
}

function readUrl(variable: string, env: Environment): string | undefined {
  const text = env[variable]?.trim();
  if (!text) return undefined;
  if (/^https?:\/\/[^/@\s?#]+(?:\/[^\s?#]*)?$/i.test(text) && URL.canParse(text)) return new URL(text).href;
  throw invalid(
    `${variable} must be a URL such as https://api.example.com/v1, with no user, password, query or fragment.`,
  );
}

function readProgram(name: string, env: Environment): Program | undefined {
  const [commandVariable, envVariable] = [connectorVariable(name, 'COMMAND'), connectorVariable(name, 'ENV')];
  const text = env[commandVariable]?.trim();
  if (!text) {
    if (env[envVariable]?.trim()) throw invalid(`${envVariable} needs ${commandVariable}.`);
    return undefined;
  }
  const command = readJson(text, commandSchema);
  if (!command) {
    throw invalid(
      `${commandVariable} must be a JSON array of a program and its arguments, such as '["node", "server.js"]'. ` +
        'In a shell, keep the single quotes around it.',
    );
  }
  const basics = alwaysPassed.flatMap((each) =>
    env[each] === undefined ? [] : [[each, env[each]] as const],
  );
  return { command, env: { ...Object.fromEntries(basics), ...readVariables(envVariable, env) } };
}

/** The names of variables to pass on, or a JSON object of values. */
function readVariables(variable: string, env: Environment): Record<string, string> {
  const text = env[variable]?.trim() ?? '';
  if (/^[\w\s,]*$/.test(text)) {
    const passed = (text.match(/\w+/g) ?? []).map((name, index) => {
      const value = env[name];
      if (value === undefined)
        throw invalid(`Entry ${index + 1} of ${variable} names a variable that is not set.`);
      return [name, value] as const;
    });
    return Object.fromEntries(passed);
  }
  const values = readJson(text, variablesSchema);
  if (values) return values;
  throw invalid(
    `${variable} must list variables to pass on, such as GITHUB_TOKEN,LANG, or be a JSON object of texts, such as '{"LANG": "C"}'.`,
  );
}

function readJson<Value>(text: string, schema: z.ZodType<Value>): Value | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

function invalid(message: string): CountersignError {
  return new CountersignError('invalid_setting', message);
}
