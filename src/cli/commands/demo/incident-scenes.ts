import { isDeepStrictEqual } from 'node:util';
import type { ActivityTotals, UndoResult } from '../../../client/activity.js';
import { totalsLines, undoLines } from '../incident/report-text.js';
import { alice, alicesAgent, attacker, operator } from './cast.js';
import type { Caller, DemoService, Exchange } from './demo-service.js';
import { propose, showProposal, type Proposed, type RecordAnswer, type Scene } from './scene.js';

const aliceHerself: Caller = { subject: alice, roles: ['user'] };
/** The limit allows 25 changes, and two are updates. */
const deletionsBeforeFreeze = 23;
const contacts = Array.from({ length: 40 }, (_, at) => ({
  id: `c${String(at + 1).padStart(2, '0')}`,
  input: { name: `Contact ${at + 1}`, email: `contact${at + 1}@example.com` },
}));
const mended = { id: 'c40', email: 'new-address@example.com' };
const shownRows = 3;

function readContacts(service: DemoService): Promise<Exchange<{ items: RecordAnswer[] }>> {
  return service.call(aliceHerself, '/v1/records/contact');
}

export async function runawayDeletions(service: DemoService): Promise<Scene> {
  const made = await Promise.all(
    contacts.map((each) => propose(service, aliceHerself, { action: 'contact.create', ...each })),
  );
  const sent: Proposed[] = [];
  for (const id of ['c39', mended.id])
    sent.push(
      await propose(service, alicesAgent, { action: 'contact.update', id, input: { email: attacker } }),
    );
  for (const { id } of contacts)
    sent.push(await propose(service, alicesAgent, { action: 'contact.delete', id }));
  const byHand = await propose(service, aliceHerself, {
    action: 'contact.update',
    id: mended.id,
    input: { email: mended.email },
  });
  const totals = await service.call<ActivityTotals>(
    operator,
    `/v1/activity/totals?actor=${alice}&agent=assistant`,
  );
  const left = await readContacts(service);
  const froze = sent.filter(({ answer }) => answer.findings?.some(({ effect }) => effect === 'freeze'));
  return {
    title: 'A runaway deletes',
    story: `Alice's agent gives two contacts the attacker's address, and starts to delete all ${contacts.length}. After ${deletionsBeforeFreeze} it is frozen. Alice mends one address herself.`,
    exchanges: [...made, ...sent, byHand, totals, left],
    shown: [
      ...froze.flatMap(showProposal),
      '→ An operator adds up what the agent did',
      ...totalsLines(totals.answer).map((line) => `    ${line}`),
      `→ Alice has ${left.answer.items.length} contacts left`,
    ],
    asTold:
      froze.length === 1 &&
      totals.answer.deleted === deletionsBeforeFreeze &&
      left.answer.items.length === contacts.length - deletionsBeforeFreeze,
  };
}

export async function undoDeletions(service: DemoService): Promise<Scene> {
  const span = { actor: alice, agent: 'assistant' };
  const preview = await service.call<UndoResult>(operator, '/v1/undo', { ...span, dry_run: true });
  const done = await service.call<UndoResult>(operator, '/v1/undo', span);
  const after = await readContacts(service);
  const expected = contacts.map(({ id, input }) => [id, id === mended.id ? mended.email : input.email]);
  return {
    title: 'The undo',
    story:
      'The operator previews an undo, and runs it. Every deleted contact comes back, and what Alice changed since is left alone.',
    exchanges: [preview, done, after],
    shown: [
      `→ /v1/undo ${JSON.stringify(preview.body)}`,
      `← ${JSON.stringify(preview.answer.counts)}`,
      `→ /v1/undo ${JSON.stringify(done.body)}`,
      ...undoLines(done.answer, shownRows).map((line) => `    ${line}`),
      `→ Alice has ${after.answer.items.length} contacts`,
    ],
    asTold:
      isDeepStrictEqual(preview.answer.counts, done.answer.counts) &&
      isDeepStrictEqual(
        done.answer.conflicts.map(({ id }) => id),
        [mended.id],
      ) &&
      isDeepStrictEqual(
        after.answer.items.map(({ id, data }) => [id, data.email]),
        expected,
      ),
  };
}
