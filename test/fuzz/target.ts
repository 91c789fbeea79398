import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect } from 'vitest';
import { startTestService, type Reply, type ReplyBody } from '../support/service.js';
import type { Schema } from './values.js';

type Content = Record<string, { schema?: Schema } | undefined>;

export interface Operation {
  parameters?: { name: string; in: string; required?: boolean; schema?: Schema }[];
  requestBody?: { content: Content };
  responses: Record<string, { content?: Content } | undefined>;
}

export const contract = readFileSync(new URL('store.yaml', import.meta.url), 'utf8');
export const products = ['p1', 'p2'];

/** A service with a few records, whose quotas let a long run through. */
export async function startTarget() {
  const vast = '1000000000000';
  const service = await startTestService({
    contract,
    env: {
      COUNTERSIGN_LOG_LEVEL: 'error',
      COUNTERSIGN_QUOTA_DENIALS_BURST: vast,
      COUNTERSIGN_QUOTA_LOG_BYTES_BURST: vast,
    },
  });
  const tokens = {
    agent: service.agent('alice'),
    clerk: service.token('erp', 'clerk'),
    boss: service.token('boss', 'boss', { client_id: 'console' }),
  };
  const order = (count: number) => ({ lines: [{ product: 'p1', price: 1, count }] });
  const seeded = [];
  for (const id of products)
    seeded.push(await service.propose(tokens.clerk, 'product.create', { name: id, stock: 1 }, { id }));
  seeded.push(await service.propose(tokens.clerk, 'order.create', order(1), { id: 'o1' }));
  for (const count of [100, 101, -1]) seeded.push(await service.propose(tokens.agent, 'place', order(count)));
  expect(seeded.map(({ status }) => status)).toEqual([200, 200, 200, 202, 202, 403]);

  const { body: document } = await service.call<{
    paths: Record<string, Record<string, Operation>>;
    components: object;
  }>(null, 'GET', '/openapi.json');
  const ajv = new Ajv({ strict: false, validateFormats: false });
  const validators = new Map<Schema, ReturnType<Ajv['compile']>>();
  let logsRead = 0;

  /** No fault, and a status, media type and body that the document declares. */
  function expectSound({ responses }: Operation, { status, headers, text, body }: Reply<unknown>) {
    const shown = `${status} ${text.slice(0, 500)}`;
    const logged = service.logs().slice(logsRead);
    logsRead += logged.length;
    expect(logged, shown).toBe('');
    expect(status, shown).toBeLessThan(500);
    expect(text).not.toContain('"rule":"error"');
    const mediaType = headers.get('content-type')?.split(';')[0] ?? '';
    const isProblem = mediaType === 'application/problem+json';
    const declared = isProblem
      ? responses.default
      : (responses[status] ?? responses[`${String(status)[0]}XX`]);
    expect(declared, `Undeclared status: ${shown}`).toBeDefined();
    if (isProblem) expect((body as ReplyBody).status).toBe(status);
    if (!declared?.content) return;
    expect(Object.keys(declared.content), shown).toContain(mediaType);
    const schema = declared.content[mediaType]?.schema;
    if (!schema || !mediaType.endsWith('json')) return;
    const validate = validators.get(schema) ?? ajv.compile({ ...schema, components: document.components });
    validators.set(schema, validate);
    expect(validate(body) ? [] : validate.errors, shown).toEqual([]);
  }

  return { service, tokens, paths: document.paths, decisions: seeded.map(({ body }) => body), expectSound };
}
