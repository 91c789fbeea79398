import { quoted } from '../../contract/wording.js';
import {
  readBoolean,
  readDurationMs,
  readEntries,
  readKeys,
  readOneOrMore,
  readText,
  reportMissing,
  type Keys,
} from '../../contract/yaml/read.js';
import type { Tree } from '../../contract/yaml/tree.js';
import type { Identity } from '../../decision/actor.js';
import type { Proposal } from '../../decision/decision.js';
import { closest } from '../../expression/suggest.js';
import { readAnswers } from './answers.js';
import { readMessages } from './conversation.js';
import { readExpected, readRules } from './expected.js';
import { jsonOf, textOf } from './values.js';
import type { TestReader } from './reader.js';
import type { Act, Deferred, Step } from '../test-case.js';
import { readQueryAct } from './query.js';

const maxRepeats = 10_000;
export const maxWaitMs = 3650 * 24 * 60 * 60 * 1000;

const deciding = ['facts', 'repeat', 'expect', 'rules', 'message', 'records', 'created', 'calls'] as const;
const keysByKind = {
  propose: ['propose', 'as', 'id', 'input', 'unset', 'named', 'dry_run', 'returns', ...deciding],
  approve: ['approve', 'proposal', ...deciding],
  reject: ['reject', 'proposal', ...deciding],
  query: ['query', 'as', 'input', 'expect'],
  wait: ['wait', 'rules', 'records'],
  messages: ['messages'],
} as const;
const kinds = ['propose', 'approve', 'reject', 'query', 'wait', 'messages'] as const;

type StepKeys = Keys<(typeof keysByKind)[Act['kind']][number]>;

export interface TestActors {
  readonly actors: ReadonlyMap<string, Identity>;
  /** Who proposes, unless a step says. */
  readonly proposer: Tree | undefined;
}

export function readStep(tree: Tree, actors: TestActors, reader: TestReader): Step | undefined {
  const { report } = reader;
  const kind = readKind(tree, reader);
  if (!kind) return undefined;
  const keys: StepKeys = readKeys(tree, keysByKind[kind], `a step with \`${kind}\``, report) ?? {};
  const subject = keys[kind];
  const at = subject?.at ?? tree.at;
  if (kind !== 'wait' && kind !== 'messages' && !keys.expect)
    reportMissing(at, 'This step', 'expect', kind === 'query' ? '[<id>]' : 'allowed', report);
  const answers = readAnswers(keys.facts, reader);
  const act = readAct(kind, keys, actors, reader);
  const title = `${kind} ${subject?.kind === 'scalar' ? subject.text : ''}`;
  const rest = {
    repeat: readRepeat(keys.repeat, reader),
    expected: readExpected(kind === 'query' ? {} : keys, reader),
  };
  return act && { at, title, act, answers, facts: keys.facts, ...rest };
}

function readKind(tree: Tree, { report }: TestReader): Act['kind'] | undefined {
  const names = readEntries(tree, report)?.map(({ key }) => key.text);
  if (!names) return undefined;
  const kind =
    kinds.find((each) => names.includes(each)) ??
    kinds.find((each) => names.some((name) => name !== 'expect' && closest(name, kinds) === each));
  if (!kind) {
    const hint = 'Start it with `propose`, `approve`, `reject`, `query`, `wait` or `messages`.';
    report.add(tree.at, { code: 'missing_key', message: 'This step does nothing.', hint });
  }
  return kind;
}

function readRepeat(tree: Tree | undefined, reader: TestReader): number {
  const count = reader.scalar(tree, 'a number');
  if (!count) return 1;
  if (/^[1-9]\d*$/.test(count.text) && Number(count.text) <= maxRepeats) return Number(count.text);
  const hint = `Use a whole number from 1 to ${maxRepeats}.`;
  reader.report.add(count.at, {
    code: 'invalid_number',
    message: 'A step cannot be taken this often.',
    hint,
  });
  return 1;
}

export function readAct(
  kind: Act['kind'],
  keys: StepKeys,
  { actors, proposer }: TestActors,
  reader: TestReader,
): Act | undefined {
  const { report, names } = reader;
  if (kind === 'wait') return { kind, ms: readDurationMs(keys.wait, maxWaitMs, report) ?? 0 };
  if (kind === 'messages') return { kind, messages: readMessages(keys.messages, reader) };
  const asks = kind === 'propose' || kind === 'query';
  const who = asks ? (keys.as ?? proposer) : keys[kind];
  let identity = reader.find(who, actors, 'one of the `actors`');
  if (!asks) {
    const earlier = new Map([...names].map((name) => [name, name]));
    const proposal = reader.find(keys.proposal, earlier, 'the name of an earlier step');
    return identity && { kind, identity, proposal };
  }
  if (!who && actors.size === 1) [identity] = actors.values();
  else if (!who && keys[kind]) {
    const [key, example] =
      actors.size === 0 ? ['actors', '{ alice: { roles: [agent] } }'] : ['as', [...actors.keys()][0]];
    reportMissing(
      keys[kind].at,
      `A test that ${kind === 'query' ? 'queries' : 'proposes'}`,
      key,
      example ?? '',
      report,
    );
  }
  if (kind === 'query') return readQueryAct(keys, identity, reader);
  const proposal = readProposal(keys, reader);
  const named = readName(keys.named, reader);
  return identity && proposal && { kind, identity, proposal, named };
}

function readName(tree: Tree | undefined, { report, names }: TestReader): string | undefined {
  const name = readText(tree, report);
  if (!name) return undefined;
  if (names.has(name.text) || !/^[a-z_]\w*$/i.test(name.text)) {
    const hint = 'Use a name that no earlier step has, made of letters, digits and `_`.';
    report.add(name.at, {
      code: 'invalid_name',
      message: `${quoted(name.text)} cannot name this step.`,
      hint,
    });
  }
  names.add(name.text);
  return name.text;
}

function readProposal(keys: StepKeys, reader: TestReader): Deferred<Proposal> | undefined {
  const action = reader.find(keys.propose, reader.contract.actions, 'an action of the contract');
  if (!action) return undefined;
  const subject = action.kind === 'named' ? action.input : action.entity;
  const fields = new Map([...subject.fields].map(([name, field]) => [field.key ?? name, field]));
  const id = reader.scalar(keys.id, 'an id');
  const input = readEntries(keys.input, reader.report) ?? [];
  const unset = readOneOrMore(keys.unset, reader.report) ?? [];
  // A misspelt field is denied, so a test that expects a denial would pass for the wrong reason.
  if (!readRules(keys.rules, reader)?.some((rule) => rule.endsWith('unknown_field'))) {
    for (const name of [...input.map(({ key }) => key), ...unset])
      reader.find(name, fields, `an input of ${quoted(action.name)}`);
  }
  const dryRun = readBoolean(keys.dry_run, reader.report) ?? false;
  const proposal: Deferred<Proposal> = (idOf) => ({
    action: action.name,
    id: id && textOf(id, idOf),
    input: Object.fromEntries(
      input.map(({ key, value }) => [key.text, jsonOf(value, fields.get(key.text)?.shape, idOf)]),
    ),
    unset: unset.map(({ text }) => text),
    dryRun,
  });
  proposal(reader.idOf);
  return proposal;
}
