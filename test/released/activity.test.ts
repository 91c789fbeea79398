import { expect, it } from 'vitest';
import { upgrade } from './release.js';

it("finds the release's decisions under their proposers, as today's writer would have filed them", async () => {
  const service = await upgrade();
  try {
    const logged = await service.sql(
      `SELECT position::int, leaf::json ->> 'actor' AS actor, leaf::json ->> 'agent' AS agent FROM log_entries
       WHERE leaf::json ->> 'type' = 'decision' AND leaf::json ->> 'kind' = 'agent' ORDER BY position DESC`,
    );
    const [{ actor, agent }] = logged;
    const [{ count }] = await service.sql('SELECT count(*) FROM callers');
    const denied = await service.propose(
      service.token(actor, 'agent', { act: { sub: agent } }),
      'no_such_action',
    );
    expect(await service.sql('SELECT count(*) FROM callers')).toEqual([{ count }]);

    const auditor = service.token('audrey', ['auditor', 'operator'], { client_id: 'console' });
    const { body } = await service.call(auditor, 'GET', `/v1/activity?actor=${actor}&agent=${agent}`);
    expect(body.items?.[0].decision, JSON.stringify(body)).toBe(denied.body.id);
    const own = logged.filter((each) => each.actor === actor && each.agent === agent);
    expect(body.items.slice(1).map(({ index }) => index)).toEqual(own.map(({ position }) => position));
  } finally {
    await service.close();
  }
});
