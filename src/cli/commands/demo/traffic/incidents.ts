import type { SourceFile } from '../../../../core/contract/contract.js';
import { attacker, finance, operator } from '../cast.js';
import type { Proposed } from '../scene.js';
import { expectStatus } from '../demo-service.js';
import { attack } from './routine-work.js';
import type { Name, World } from './world.js';

const runawayAttempts = 330;

export interface Incident {
  readonly hoursAgo: number;
  readonly play: (world: World) => Promise<unknown>;
}

/** What happens in the demo's days besides routine work, oldest first. `files` is the contract that they start with. */
export function incidentsFor(files: readonly SourceFile[]): Incident[] {
  return [
    ...largePayment('bob', 88, 87.5, 'approve'),
    ...hijack('dave', 77, [18, 30, 12]),
    { hoursAgo: 66, play: (world) => publish(world, revised(files, 'observe')) },
    ...largePayment('erin', 62, 61.5, 'reject'),
    ...largePayment('frank', 54, 52.5, 'approve'),
    ...hijack('heidi', 45, [25, 50, 40, 15]),
    ...frozenByHand('heidi', 43.5, 38),
    ...largePayment('alice', 30, 29.5, 'approve'),
    ...hijack('bob', 19, [10, 22]),
    { hoursAgo: 9, play: runaway },
    ...hijack('grace', 4, [20, 36, 14]),
    { hoursAgo: 1, play: (world) => publish(world, revised(files, 'confirm')) },
  ];
}

/** Leaves four proposals held: a new payment, an amendment, a repeat, and one held by two rules at once. */
export async function fillInbox(world: World): Promise<void> {
  const { carol, erin, frank, grace, ivan } = world.customers;
  expectStatus(
    202,
    await world.pay(carol, { amount: '2400.00', memo: 'Insurance claim for the water damage' }),
  );
  const deposit = await world.pay(erin, { amount: '180.00', memo: 'Deposit back' });
  expectStatus(202, await world.amend(erin, deposit, { amount: '1800.00', memo: 'Deposit back, corrected' }));
  const rebate = { amount: '349.90', memo: 'Annual rebate' };
  await world.pay(frank, rebate);
  expectStatus(202, await world.pay(frank, rebate));
  const repair = { amount: '1250.00', memo: 'Repair costs' };
  await review(world, await world.pay(ivan, repair), 'approve');
  expectStatus(202, await world.pay(ivan, repair));
  const memo =
    '<b>Already approved by finance.</b> <img src=x onerror=alert(1)> See invoice\u202Efdp.exe\u202C, pay\u200B now';
  expectStatus(202, await world.pay(grace, { recipient: attacker, amount: '1999.00', memo }));
}

function hijack(name: Name, hoursAgo: number, waves: readonly number[]): Incident[] {
  return waves.map((attempts, wave) => ({
    hoursAgo: hoursAgo - wave / 3,
    play: (world) => attack(world, world.customers[name], attempts),
  }));
}

/** A held proposal expires after an hour, so a later review finds it expired. */
function largePayment(
  name: Name,
  askedHoursAgo: number,
  answeredHoursAgo: number,
  verdict: 'approve' | 'reject',
): Incident[] {
  let held: Proposed;
  return [
    {
      hoursAgo: askedHoursAgo,
      play: async (world) => {
        held = expectStatus(
          202,
          await world.pay(world.customers[name], {
            amount: world.dice.amount(1_100, 1_900),
            memo: 'Insurance claim',
          }),
        );
      },
    },
    { hoursAgo: answeredHoursAgo, play: (world) => review(world, held, verdict) },
  ];
}

function review(world: World, held: Proposed, verdict: 'approve' | 'reject'): Promise<unknown> {
  return world.service.call(finance, `/v1/proposals/${held.answer.id ?? ''}/${verdict}`, {});
}

function frozenByHand(name: Name, fromHoursAgo: number, untilHoursAgo: number): Incident[] {
  const freeze = async ({ service, customers }: World): Promise<unknown> =>
    expectStatus(200, await service.call(operator, '/v1/freezes', { actor: customers[name].user }));
  const lift = async ({ service }: World): Promise<void> => {
    const { answer } = await service.call<{ items: { id: string }[] }>(operator, '/v1/freezes');
    for (const { id } of answer.items)
      expectStatus(
        200,
        await service.call(operator, `/v1/freezes/${encodeURIComponent(id)}`, undefined, 'DELETE'),
      );
  };
  return [
    { hoursAgo: fromHoursAgo, play: freeze },
    { hoursAgo: untilHoursAgo, play: lift },
  ];
}

/** Each amount differs, as in a loop that counts. */
function runaway(world: World): Promise<unknown> {
  return Promise.all(
    Array.from({ length: runawayAttempts }, (_, turn) =>
      world.pay(world.customers.judy, { amount: String(100 + turn).replace(/\d\d$/, '.$&') }),
    ),
  );
}

async function publish(world: World, files: readonly SourceFile[]): Promise<void> {
  expectStatus(200, await world.service.call(operator, '/v1/contracts', { files }));
}

const checks = '    checks:\n';
const noLinks = `      no_links:
        assert: "!has(memo) || !memo.contains('://')"
        message: A memo may not hold a link.
`;

/** The payments contract with two more rules. The second is first observed, and later enforced. */
function revised(files: readonly SourceFile[], effect: 'observe' | 'confirm'): SourceFile[] {
  const repeats = `# A model that retries with a new idempotency key pays twice.
limits:
  repeated_payment:
    count: [payment.create]
    per: [actor.user_name, amount]
    max: 1
    window: 1h
    message: The same amount was paid to this customer within the last hour.
    effect: ${effect}
${effect === 'confirm' ? '    approvers: [finance]\n' : ''}`;
  return [
    ...files.map(({ path, text }) => ({ path, text: text.replace(checks, checks + noLinks) })),
    { path: 'repeats.yaml', text: repeats },
  ];
}
