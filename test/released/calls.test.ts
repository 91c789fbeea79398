import { expect, onTestFinished, test } from 'vitest';
import { query } from '../support/database.js';
import { releasedDatabase, saved, upgrade } from './release.js';

const { queuedLetter, queuedRefund } = saved.proposals;

async function upgraded(change = '', options = {}) {
  const databaseUrl = await releasedDatabase(options);
  await query(databaseUrl, change);
  const service = await upgrade({ databaseUrl });
  onTestFinished(() => service.close());
  const stateOf = async (id: string) =>
    (await service.call(service.person('auditor'), 'GET', `/v1/proposals/${id}?wait=30`)).body.calls[0].state;
  return {
    ...service,
    stateOf,
    letters: () => service.other.posts.filter(({ path }) => path === '/post/letters'),
  };
}

test.each([
  ['were being sent', `UPDATE public.calls SET job = 1 WHERE state = 'queued'`, {}],
  ['come from a dump', '', { restored: true }],
])(
  'calls that %s are repeated only where that is safe, and the second queue is gone',
  async (_, change, options) => {
    const service = await upgraded(change, options);
    expect([await service.stateOf(queuedRefund), await service.stateOf(queuedLetter)]).toEqual([
      'succeeded',
      'unknown',
    ]);
    expect(service.letters()).toEqual([]);
    expect(await service.sql(`SELECT nspname FROM pg_namespace WHERE nspname LIKE '%\\_jobs'`)).toEqual([]);
  },
);

test('a queued call is held by a freeze of its agent, and counts against the facts about its charge', async () => {
  const service = await upgraded(
    `INSERT INTO public.freezes SELECT 'ann', leaf::json->>'actor', leaf::json->>'agent', now(), decision
     FROM public.log_entries WHERE decision = '${queuedRefund}'`,
  );
  const { body } = await service.call(service.person('operator'), 'GET', '/v1/calls?state=queued');
  expect(body.items).toContainEqual(
    expect.objectContaining({ proposal: queuedRefund, actor: 'ann', held: true }),
  );
  const refund = await service.propose(service.agent('ann'), 'refund', { charge_id: 'ch_3', amount: 1 });
  expect(refund.body.findings).toMatchObject([{ rule: 'call_under_way' }]);
});
