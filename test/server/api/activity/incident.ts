import { randomUUID } from 'node:crypto';
import { expect } from 'vitest';
import type { TestService } from '../../../support/service.js';

/** A user of its own, so that tests can share a service. */
export function incidentOn(service: TestService) {
  const actor = `u-${randomUUID()}`;
  const agent = service.agent(actor);
  const operator = service.token('olga', 'operator', { client_id: 'console' });
  const as =
    (token) =>
    async (action, input?, id?, rest = {}) => {
      const { status, body } = await service.propose(token, action, input, { id, ...rest });
      expect(status, JSON.stringify(body)).toBeLessThan(300);
      return { decision: body.id, id: body.records[0]?.id ?? id, calls: body.calls };
    };
  const post = async (body) => {
    const answer = await service.call(operator, 'POST', '/v1/undo', body);
    expect(answer.status, answer.text).toBe(200);
    return answer.body;
  };
  return {
    actor,
    agent,
    operator,
    post,
    byAgent: as(agent),
    /** The office may not read all that it creates, so it chooses the ids. */
    byOffice: (action, input, id = randomUUID()) => as(service.token('office', 'office'))(action, input, id),
    read: async (entity, id) => (await service.call(operator, 'GET', `/v1/records/${entity}/${id}`)).body,
    /** Previews first, and holds the preview against the real run. */
    async undo(target: object = { actor }) {
      const size = () => service.sql('SELECT size FROM log_head');
      const before = await size();
      const preview = await post({ ...target, dry_run: true });
      expect(await size()).toEqual(before);
      const done = await post(target);
      expect(preview).toEqual({
        ...done,
        dry_run: true,
        undone: done.undone.map((each) => ({ ...each, undo: undefined })),
      });
      return done;
    },
  };
}

export const rulesOf = ({ conflicts }) => conflicts.map(({ rule }) => rule);
