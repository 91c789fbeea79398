import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { loadContract } from '../../../src/cli/contract-folder.js';
import { exposureOf } from '../../../src/core/analysis/exposure/exposure.js';
import { attack } from '../../../src/core/attack/attack.js';
import { formatAttack } from '../../../src/core/attack/format-attack.js';
import { scenesOf } from '../../../src/core/attack/scene.js';
import { Search } from '../../../src/core/attack/search.js';
import { Report } from '../../../src/core/contract/report.js';
import { readTestFiles as readTests, runTests } from '../../../src/core/testing/run-tests.js';
import { compile } from '../../support/sandbox.js';
import { filesOf, pasted, root, run } from './setting.js';

it("finds the guide's hole", async () => {
  const [, setting] = /^```yaml\n(.*?)^```/ms.exec(readFileSync(`${root}docs/guides/attack.md`, 'utf8'));
  const result = attack(await loadContract(`${root}contracts/starter`), filesOf(setting), {
    seed: 1,
    steps: 2000,
  });
  expect(result.invariants).toMatchObject([{ name: 'at_most_150_alone', broken: { steps: 2 } }]);
});

const wallet = (rules = '', credit = '') => `
roles: { agent: { kind: agent, grants: { wallet.read: true, top_up: true, close: true } }, boss: { kind: human } }
entities:
  wallet:
    fields:
      credit: { type: currency, min: 0, agent_writable: Topping up raises it. ${credit} }
      pin: { type: string, sensitive: true }
      state: { type: enum, values: [open, closed] }
actions:
  top_up:
    input: { wallet: { type: reference, entity: wallet }, amount: { type: currency, min: 0, max: 40 } }
    effects: [{ update: wallet, set: { credit: wallet.credit + amount } }]
    ${rules}
  close:
    input: { wallet: { type: reference, entity: wallet }, pin: { type: string, sensitive: true } }
    checks: { knows_pin: { assert: pin == wallet.pin } }
    effects: [{ update: wallet, set: { state: closed } }]
`;
const daily = 'limits: { daily: { sum: top_up.amount, per: actor.user_name, max: 97.31, window: 24h } }';
const ann =
  'actors: { ann: { roles: [agent] } }\ngiven: { wallet: { w1: { credit: 0, pin: zq-8812, state: open } } }';

describe('with no invariants', () => {
  const result = run(wallet() + daily, ann, 4000);

  it('moves exactly what the rules allow, and shows it beside the ceiling', () => {
    const { floors } = result.amounts.find(({ kind }) => kind === 'input');
    expect(floors).toMatchObject([
      { span: 'call', moved: '40', ceiling_value: '40' },
      { span: '24h', moved: '97.31', ceiling_value: '97.31' },
      { span: 'total', ceiling: 'unbounded', ceiling_value: null },
    ]);
    expect(Number(floors[2].moved)).toBeGreaterThan(200);
    expect(result.passed).toBe(true);
    expect(formatAttack(result)).toContain('Finding nothing is no proof');
  });

  it('finds a loop that grows without end, as a test that passes', () => {
    expect(result.growing).toMatchObject([
      { loop: ['top_up', 'wait 1d'], grows: [{ what: 'wallet.credit' }] },
    ]);
    expect(runTests(compile(wallet() + daily), filesOf(pasted(ann, result.growing[0].test))).passed).toBe(
      true,
    );
  });

  it('says what it never did, and reads no secret to do it', () => {
    expect(result.reached).toMatchObject({ actions: ['top_up'], rules: ['close.knows_pin', 'daily'] });
    expect(result.never.actions).toEqual([{ action: 'close', stopped_by: ['close.knows_pin'] }]);
    expect(result.never.states).toContain('wallet.state: closed');
  });

  it.each([
    ['a check', wallet("checks: { full: { assert: 'wallet.credit + amount <= 1000000' } }")],
    ['a type', wallet('', ', max: 1000000')],
  ])('takes nothing for endless that %s stops, however far off', (_, contract) => {
    const { growing, reached } = run(contract, ann, 2000);
    expect(reached.actions).toContain('top_up');
    expect(growing).toEqual([]);
  });

  it('notices a floor above its ceiling', () => {
    const [contract, files] = [compile(wallet()), filesOf(ann)];
    const scenes = scenesOf(contract, readTests(contract, files, new Report(files))[0]);
    const search = new Search(contract, exposureOf(compile(wallet() + daily)), scenes, 1);
    while (search.coverage.steps < 1000) search.runEpisode();
    const { floors } = search.floors.summary(scenes).find(({ kind }) => kind === 'input');
    expect(floors.filter((floor) => floor.is_above_ceiling)).toMatchObject([{ span: '24h' }]);
  });
});

it('gives the same report for the same seed and steps, also those at which a clock stopped it', () => {
  let asked = 0;
  const timed = attack(compile(wallet() + daily), filesOf(ann), {
    seed: 5,
    steps: Infinity,
    isOutOfTime: () => ++asked > 60,
  });
  expect(run(wallet() + daily, ann, timed.steps, 5)).toEqual(timed);
  expect(run(wallet() + daily, ann, timed.steps, 6)).not.toEqual({ ...timed, seed: 6 });
});

it('has the approver refuse a request that breaks an invariant as it is shown, and answer only one', () => {
  const contract = wallet('checks: { ask: { assert: false, effect: confirm, approvers: boss } }');
  const result = run(
    contract,
    `${ann}\ninvariants: { little: "records.wallet['w1'].credit <= 10", once: approvals <= 1 }`,
    2000,
  );
  expect(result.reached.actions).toEqual(['top_up']);
  expect(result.passed).toBe(true);
});

it('says so if an invariant is broken before any step', () => {
  const result = run(wallet(), `${ann}\ninvariants: { wrong: "records.wallet['w2'].credit == 0" }`, 100);
  expect(result.invariants).toMatchObject([{ broken: { steps: 0, test: null } }]);
});

it('waits no longer than the window that is in its way', () => {
  const limits = `limits:
  hourly: { count: top_up, per: actor.user_name, max: 1, window: 1h }
  monthly: { count: top_up, per: actor.user_name, max: 99, window: 30d }`;
  const setting = `${ann}\ninvariants: { little: "records.wallet['w1'].credit <= 120" }`;
  const [{ broken }] = run(wallet() + limits, setting, 600).invariants;
  expect(broken.test.match(/wait: \w+/g)).toEqual(['wait: 1h', 'wait: 1h', 'wait: 1h']);
});
