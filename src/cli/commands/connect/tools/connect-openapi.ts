import { readFile } from 'node:fs/promises';
import { parseDocument, visit } from 'yaml';
import { listIn, objectIn } from '../../../../core/contract/sections/flat-schema.js';
import { CountersignError } from '../../../../core/error.js';
import { Decimal } from '../../../../core/values/decimal.js';
import { JsonNumber, type Json, type JsonObject } from '../../../../core/values/json.js';
import { parseJson } from '../../../../core/values/parse.js';
import { connectorVariable } from '../../../../server/platform/settings/connector-settings.js';
import { connectTools, refusal, type ToolOptions } from './connect-tools.js';
import { operationsIn, resolved } from './openapi-operations.js';

const documentBounds = { depth: 256, values: 10_000_000 };

export async function connectOpenApi(name: string, file: string, options: ToolOptions): Promise<void> {
  const document = objectIn(parse(await readText(file), file));
  const version = document.openapi instanceof JsonNumber ? document.openapi.text : document.openapi;
  if (typeof version !== 'string' || !/^3(?:\.[01](?:\.|$)|$)/.test(version)) {
    const hint = document.swagger === undefined ? '' : ' It is Swagger 2.0: convert it first.';
    throw refusal('invalid_document', `${file} is not an OpenAPI 3.0 or 3.1 description.${hint}`);
  }
  const { url } = objectIn(listIn(document.servers)[0]);
  const scheme = schemeOf(document);
  const { secret } = options;
  const advice = [
    `Set ${connectorVariable(name, 'URL')}.${typeof url === 'string' ? ` The description names ${url}` : ''}`,
    ...(scheme && !secret ? [`It takes a credential. To write \`auth\`, add --secret ${name}_key`] : []),
  ];
  const settings = { type: 'http', ...(secret && { auth: { secret, ...scheme } }) };
  await connectTools(name, { settings, operations: operationsIn(document), advice }, options);
}

async function readText(file: string): Promise<string> {
  const bytes = await readFile(file).catch((error: unknown) => {
    const hint = /^https?:/i.test(file) ? 'download it, and name the file' : (error as Error).message;
    throw refusal('usage', `Cannot read ${file}: ${hint}.`);
  });
  // PowerShell saves what is redirected as UTF-16. The decoder drops either byte order mark.
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(bytes);
}

function parse(text: string, file: string): Json {
  try {
    if (/^\s*\{\s*"/.test(text)) return parseJson(text, documentBounds);
    const document = parseDocument(text, { merge: true, uniqueKeys: false, logLevel: 'error' });
    const [error] = document.errors;
    if (error) throw new CountersignError('invalid_yaml', error.message.split(':\n')[0] ?? '');
    visit(document, {
      Scalar(key, node) {
        if (key !== 'key' && Number.isFinite(node.value))
          node.value = new JsonNumber(new Decimal(node.source ?? '').toString());
      },
    });
    return document.toJS({ maxAliasCount: 10_000 }) as Json;
  } catch (error) {
    // The YAML library throws a ReferenceError for an alias that is unknown or repeated too often.
    if (!(error instanceof CountersignError || error instanceof ReferenceError)) throw error;
    throw refusal('invalid_document', `Cannot read ${file}. ${error.message}`);
  }
}

/** The keys of `auth` for the first security scheme that a connector can follow. */
function schemeOf(document: JsonObject): JsonObject | undefined {
  return Object.values(objectIn(objectIn(document.components).securitySchemes))
    .map((each): JsonObject | undefined => {
      const { type, scheme, name, in: place, flows } = resolved(document, each);
      const { tokenUrl } = objectIn(objectIn(flows).clientCredentials);
      if (type === 'apiKey') return place === 'header' && name ? { header: name } : undefined;
      // Where the secret is exchanged is for the operator to say, and not the description.
      if (tokenUrl !== undefined) return { scheme: 'oauth' };
      return typeof scheme === 'string' && scheme.toLowerCase() === 'basic' ? { scheme: 'basic' } : {};
    })
    .find((keys) => keys !== undefined);
}
