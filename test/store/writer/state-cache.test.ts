import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { afterAll, expect, it } from 'vitest';
import { startTestService } from '../../support/service.js';

const contract = `
roles:
  clerk: { kind: service, grants: { fund.create: true, fund.read: true, fund.update: true, gift.create: true } }
entities:
  fund: { fields: { cap: decimal, memo: { type: string, optional: true } } }
  gift:
    fields:
      fund: { type: reference, entity: fund }
      amount: { type: decimal, min: 0, param_binding: { draws_down: fund.cap } }
`;
const service = await startTestService({ contract });
afterAll(() => service.close());

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc');

function liveBytes() {
  collect();
  collect();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

// Strings this long are slices of the text that they were parsed from.
it.each([
  ['record', (id) => ({ action: 'fund.update', id, input: { memo: 'a memo of ordinary length' } })],
  ['total', (id) => ({ action: 'gift.create', input: { fund: id, amount: '1000000000000001' } })],
])('a cached %s does not keep the body of its request alive', async (_, proposalFor) => {
  const clerk = service.token('carl', 'clerk');
  const [requests, bodyBytes] = [40, 1_000_000];
  const before = liveBytes();
  for (let sent = 0; sent < requests; sent++) {
    const [{ id }] = (await service.propose(clerk, 'fund.create', { cap: '9000000000000000' })).body.records;
    await service.propose(clerk, 'fund.update', {}, { id, dry_run: true });
    const padded = JSON.stringify(proposalFor(id)).padEnd(bodyBytes);
    expect((await service.call(clerk, 'POST', '/v1/proposals', padded)).status).toBe(200);
  }
  expect((liveBytes() - before) / (requests * bodyBytes)).toBeLessThan(0.5);
});
