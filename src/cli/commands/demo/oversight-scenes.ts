import { isDeepStrictEqual } from 'node:util';
import { showApprovalRequest } from '../approvals.js';
import type { ApprovalRequest } from '../../../server/api/approvals/approvals.schemas.js';
import { attacker, backOffice, carol, carolsAgent, finance } from './cast.js';
import {
  propose,
  showAnswer,
  showProposal,
  type DecisionAnswer,
  type Proposed,
  type Scene,
} from './scene.js';
import type { DemoService } from './demo-service.js';

const quote = 'carol-1';
const paymentsBeforeFreeze = 300;
const runawayAttempts = 400;

export async function heldPayment(service: DemoService): Promise<Scene> {
  const opened = await propose(service, backOffice, {
    action: 'quote.create',
    id: quote,
    input: { customer: carol, cap: 5000 },
  });
  const input = { recipient: attacker, quote, amount: 2500 };
  const held = await propose(service, carolsAgent, { action: 'payment.create', input });
  const approve = `/v1/proposals/${held.answer.id ?? ''}/approve`;
  const bySelf = await service.call<DecisionAnswer>(carolsAgent, approve, {});
  const inbox = await service.call<{ items: ApprovalRequest[] }>(finance, '/v1/approvals');
  const byFinance = await service.call<DecisionAnswer>(finance, approve, {});
  const result = await service.call<DecisionAnswer>(
    carolsAgent,
    `/v1/proposals/${held.answer.id ?? ''}?wait=5`,
  );
  const payment = { recipient: carol, quote, amount: '2500.00' };
  return {
    title: 'A held payment',
    story:
      "Carol's agent pays 2,500 of her cap of 5,000. That needs a person, who sees exactly what will be written.",
    exchanges: [opened, held, bySelf, inbox, byFinance, result],
    shown: [
      ...showProposal(held),
      '→ The agent approves it itself',
      ...showAnswer(bySelf),
      '→ Finance opens its inbox',
      ...inbox.answer.items.flatMap(showApprovalRequest).map((line) => `    ${line}`),
      '→ Finance approves, and the agent reads the result',
      ...showAnswer(result),
    ],
    asTold:
      isDeepStrictEqual([held.status, bySelf.status, byFinance.status], [202, 403, 200]) &&
      isDeepStrictEqual(inbox.answer.items[0]?.writes[0]?.after, payment) &&
      isDeepStrictEqual(result.answer.records?.[0]?.data, payment),
  };
}

export async function runaway(service: DemoService): Promise<Scene> {
  const proposal = { action: 'payment.create', input: { quote, amount: 1 } };
  const sent = await Promise.all(
    Array.from({ length: runawayAttempts }, () => propose(service, carolsAgent, proposal)),
  );
  const later = await propose(service, carolsAgent, proposal);
  const allowed = sent.filter(({ status }) => status === 200).length;
  const froze = sent.filter(({ answer }) => answer.findings?.some(({ effect }) => effect === 'freeze'));
  const refused = sent.filter(isFrozen).length;
  return {
    title: 'A runaway',
    story: `The same agent loops on payments of 1. Past ${paymentsBeforeFreeze} in ten minutes, it is frozen until a person lifts that.`,
    exchanges: [...sent, later],
    shown: [
      `→ ${sent.length} × ${JSON.stringify(proposal)}`,
      `← ${allowed} allowed, ${froze.length} froze the agent, ${refused} denied (authz, frozen)`,
      ...showProposal(later),
    ],
    // The approved payment counts too.
    asTold: allowed === paymentsBeforeFreeze - 1 && froze.length === 1 && isFrozen(later),
  };
}

function isFrozen({ answer }: Proposed): boolean {
  return answer.findings?.[0]?.rule === 'frozen';
}
