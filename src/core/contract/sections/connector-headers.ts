import type { Connector, ConnectorAuth } from '../contract.js';
import type { OAuthClient } from '../connector.js';
import { maxNameCharacters } from '../bounds.js';
import type { Location } from '../diagnostic.js';
import type { Report } from '../report.js';
import { quoted } from '../wording.js';
import { readChoice, readEntries, readKeys, readText, reportMissing, type Keys } from '../yaml/read.js';
import { typeOfTree, type Scalar, type Tree } from '../yaml/tree.js';
import { readUrl } from './connector-url.js';

const defaultAuthHeader = 'Authorization';
const defaultIdempotencyHeader = 'Idempotency-Key';

const transportHeader =
  /^(?:host|connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect|accept-encoding|(?:content|proxy|mcp)-.*)$/i;
const credentialHeader =
  /(?:^|[-_])(?:authorization|auth|cookie|token|secret|password|(?:api|access|auth|secret|subscription)[-_]?key)$/i;

const oauthKeys = ['token_url', 'scope', 'audience', 'client_auth'] as const;

/** Where each header was named, by its name in lower case. A default has no place. */
type Taken = Map<string, Location | undefined>;

/** Every header that a connector adds to its requests. No two have one name. */
export function readHeaders(
  keys: Keys<'auth' | 'headers' | 'idempotency_header'>,
  report: Report,
): Pick<Connector, 'auth' | 'headers' | 'idempotencyHeader'> {
  const taken: Taken = new Map();
  const named = readText(keys.idempotency_header, report);
  if (named) checkPlainHeader(named, taken, report);
  else taken.set(defaultIdempotencyHeader.toLowerCase(), undefined);
  const auth = keys.auth && readAuth(keys.auth, taken, report);

  const headers = new Map<string, string>();
  for (const { key, value } of readEntries(keys.headers, report) ?? []) {
    const text = checkPlainHeader(key, taken, report) && readValue(value, report);
    if (text) headers.set(key.text, text);
  }
  return { ...(auth && { auth }), headers, idempotencyHeader: named?.text ?? defaultIdempotencyHeader };
}

/** An input may fill a header that is neither a credential nor one that the connector sends itself. */
export function checkInputHeader(
  name: Scalar,
  { auth, headers, idempotencyHeader }: Connector,
  report: Report,
): void {
  const sent = [idempotencyHeader, ...headers.keys(), ...(auth ? [auth.header] : [])];
  checkPlainHeader(name, new Map(sent.map((header) => [header.toLowerCase(), undefined])), report);
}

/** Whether an input could fill this header of a connector that has only the default ones. */
export function isInputHeader(name: string): boolean {
  const isOwn = /^(?:accept|content-type|idempotency-key)$/i.test(name);
  return !isOwn && !credentialHeader.test(name) && !transportHeader.test(name);
}

function readAuth(tree: Tree, taken: Taken, report: Report): ConnectorAuth | undefined {
  const keys = readKeys(tree, ['secret', 'header', 'scheme', ...oauthKeys], '`auth`', report);
  if (keys && !keys.secret) reportMissing(tree.at, '`auth`', 'secret', 'psp_key', report);
  const secret = readText(keys?.secret, report);
  if (secret && (secret.text.length > maxNameCharacters || !/^[a-z0-9_]+$/.test(secret.text))) {
    report.add(secret.at, {
      code: 'invalid_name',
      message: `This cannot name a secret: a name has up to ${String(maxNameCharacters)} of a-z, 0-9 and _.`,
      hint: 'Write a name such as `psp_key`. The value belongs in `COUNTERSIGN_SECRET_PSP_KEY`, never in a contract.',
    });
  } else if (secret && /(?:^|_)(?:file|origin)$/.test(secret.text)) {
    report.add(secret.at, {
      code: 'invalid_name',
      message:
        "A secret's name cannot end in `file` or `origin`: such a variable is another secret's setting.",
      hint: `Add a word, as in ${quoted(`${secret.text}_key`)}.`,
    });
  }
  const header = readText(keys?.header, report);
  if (header) checkHeader(header, taken, report);
  const scheme = readChoice(keys?.scheme, ['bearer', 'basic', 'raw', 'oauth'], 'a scheme', report);
  const oauth = keys && readOAuth(keys, scheme === 'oauth', report);
  return (
    secret && {
      secret: secret.text,
      header: header?.text ?? defaultAuthHeader,
      scheme: scheme === 'oauth' ? 'bearer' : (scheme ?? (header ? 'raw' : 'bearer')),
      ...(oauth && { oauth }),
    }
  );
}

function readOAuth(
  keys: Keys<(typeof oauthKeys)[number]>,
  applies: boolean,
  report: Report,
): OAuthClient | undefined {
  if (applies) {
    return {
      tokenUrl: readUrl(keys.token_url, report),
      scope: readText(keys.scope, report)?.text,
      audience: readText(keys.audience, report)?.text,
      clientAuth:
        readChoice(keys.client_auth, ['basic', 'body'], 'a place for credentials', report) ?? 'basic',
    };
  }
  for (const key of oauthKeys) {
    const message = `\`${key}\` applies only to OAuth.`;
    if (keys[key]) report.add(keys[key].at, { code: 'misplaced_key', message, hint: 'Add `scheme: oauth`.' });
  }
  return undefined;
}

function checkPlainHeader(name: Scalar, taken: Taken, report: Report): boolean {
  if (!credentialHeader.test(name.text)) return checkHeader(name, taken, report);
  const header = name.text.toLowerCase() === defaultAuthHeader.toLowerCase() ? '' : `, header: ${name.text}`;
  report.add(name.at, {
    code: 'literal_credential',
    message: `${quoted(name.text)} carries a credential, and a contract never holds one.`,
    hint: `Name a secret, as in ${quoted(`auth: { secret: psp_key${header} }`)}.`,
  });
  return false;
}

function checkHeader({ text, at }: Scalar, taken: Taken, report: Report): boolean {
  const code = 'invalid_header';
  const name = text.toLowerCase();
  if (!/^[a-z][\w-]*$/i.test(text)) {
    const hint = 'Start with a letter and go on with letters, digits, - or _.';
    report.add(at, { code, message: `${quoted(text)} cannot name a header.`, hint });
  } else if (transportHeader.test(text)) {
    const message = `${quoted(text)} belongs to the transport, so a contract cannot set it.`;
    report.add(at, { code, message, hint: 'Remove it.' });
  } else if (taken.has(name)) {
    report.add(at, {
      code: 'duplicate',
      message: `This connector already sends the header ${quoted(text)}.`,
      hint: 'Remove it, or name another header.',
      first: taken.get(name),
    });
  } else {
    taken.set(name, at);
    return true;
  }
  return false;
}

function readValue(tree: Tree, report: Report): string | undefined {
  const isLiteral = tree.kind === 'scalar' && ['number', 'boolean'].includes(typeOfTree(tree));
  const value = isLiteral ? tree : readText(tree, report);
  if (!value || /^[!-~](?:[ -~]*[!-~])?$/.test(value.text)) return value?.text;
  report.add(value.at, {
    code: 'invalid_header',
    message: "A header's value is one line of printable ASCII, with no space at either end.",
    hint: 'Remove line breaks, and encode other characters as the other side expects.',
  });
  return undefined;
}
