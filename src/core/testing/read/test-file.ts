import type { Contract } from '../../contract/contract.js';
import type { Report } from '../../contract/report.js';
import { quoted } from '../../contract/wording.js';
import { parseFile } from '../../contract/yaml/parse-file.js';
import { readEntries, readKeys, reportWrongType, type Keys } from '../../contract/yaml/read.js';
import type { AliasBudget } from '../../contract/yaml/tree-builder.js';
import type { Entry, Tree } from '../../contract/yaml/tree.js';
import { parseInstant } from '../../values/instant.js';
import { readActors } from './actors.js';
import { readAnswers } from './answers.js';
import { readConversation } from './conversation.js';
import { readGiven, storedRecordsOf, type Given } from './given.js';
import { readInvariants } from './invariants.js';
import { readStep, type TestActors } from './step.js';
import { TestReader } from './reader.js';
import type { Answer, Conversation, Start, Step, TestCase, TestFile } from '../test-case.js';

export const settingKeys = ['now', 'actors', 'as', 'given', 'facts', 'messages', 'pins'] as const;

interface Setting extends TestActors {
  readonly nowMs: number;
  readonly given: Given;
  readonly answers: readonly Answer[];
  readonly conversation?: Conversation;
}

export const blank: Setting = {
  nowMs: Date.UTC(2026, 0, 1),
  actors: new Map(),
  proposer: undefined,
  given: new Map(),
  answers: [],
};

/** A file's tests in the order written. They can be run only if the report stays empty. */
export function readTestFile(
  file: string,
  contract: Contract,
  budget: AliasBudget,
  report: Report,
): TestFile | undefined {
  const tree = parseFile(file, budget, report);
  const keys = readKeys(tree, [...settingKeys, 'invariants', 'tests'], 'a test file', report);
  if (!keys) return undefined;
  const invariants = readInvariants(keys.invariants, contract, report);
  const setting = readSetting(keys, blank, new TestReader(contract, report));
  if (readEntries(keys.tests, report)?.length === 0 && !keys.invariants) {
    report.add(keys.tests?.at ?? { file, start: 0, end: 0 }, {
      code: 'no_tests',
      message: 'This file has no tests.',
      hint: 'Under `tests`, give each test a name, and under that its `steps`.',
    });
  }
  const entries = keys.tests?.kind === 'mapping' ? [...keys.tests.entries.values()] : [];
  const tests = entries.flatMap((entry) => {
    const test = readTest(entry, setting, new TestReader(contract, report));
    return test ? [{ ...test, invariants }] : [];
  });
  // The file's records may be incomplete, if every test completes them.
  const gaps: Parameters<Report['add']>[] = [];
  const given = storedRecordsOf(setting.given, { add: (...gap) => void gaps.push(gap) });
  if (tests.length === 0) for (const gap of gaps) report.add(...gap);
  const own: Start[] = gaps.length === 0 ? [{ conversation: undefined, ...setting, given, written: [] }] : [];
  return { file, invariants, tests, starts: [...own, ...tests.filter(({ written }) => written.length > 0)] };
}

function readTest(
  { key, value }: Entry,
  shared: Setting,
  reader: TestReader,
): Omit<TestCase, 'invariants'> | undefined {
  const { report } = reader;
  if (value.kind === 'sequence') {
    reportWrongType(value, 'a test', 'Put this list under `steps`.', report);
    return undefined;
  }
  const keys = readKeys(value, [...settingKeys, 'steps'], 'a test', report);
  if (!keys) return undefined;
  const setting = readSetting(keys, shared, reader);
  if (keys.steps && keys.steps.kind !== 'sequence') {
    reportWrongType(keys.steps, 'a list of steps', 'Start each step with a dash.', report);
    return undefined;
  }
  const steps = (keys.steps?.items ?? []).map((item) => readStep(item, setting, reader));
  if (!steps.some((step) => !step || expectsSomething(step))) {
    const hint = 'Under `steps`, add one such as `{ propose: ACTION, expect: allowed }`.';
    report.add(key.at, {
      code: 'no_expectation',
      message: `The test ${quoted(key.text)} expects nothing.`,
      hint,
    });
  }
  return {
    file: key.at.file,
    name: key.text,
    nowMs: setting.nowMs,
    given: storedRecordsOf(setting.given, report),
    answers: setting.answers,
    conversation: setting.conversation,
    actors: setting.actors,
    written: settingKeys.flatMap((name) =>
      keys[name] && name !== 'as' ? [[name, keys[name]] as const] : [],
    ),
    steps: steps.filter((step) => step !== undefined),
  };
}

/** Waiting or talking alone decides nothing, so whatever it expects says nothing about the contract. */
function expectsSomething({ act }: Step): boolean {
  return act.kind !== 'wait' && act.kind !== 'messages';
}

export function readSetting(
  keys: Keys<(typeof settingKeys)[number]>,
  inherited: Setting,
  reader: TestReader,
): Setting {
  return {
    nowMs: readNowMs(keys.now, reader) ?? inherited.nowMs,
    actors: new Map([...inherited.actors, ...readActors(keys.actors, reader)]),
    proposer: keys.as ?? inherited.proposer,
    given: readGiven(keys.given, inherited.given, reader),
    answers: [...inherited.answers, ...readAnswers(keys.facts, reader)],
    conversation: readConversation(keys, inherited.conversation, reader),
  };
}

function readNowMs(tree: Tree | undefined, reader: TestReader): number | undefined {
  const now = reader.scalar(tree, 'a time');
  if (!now) return undefined;
  const instant = parseInstant(now.text);
  if (instant) return Date.parse(instant);
  const hint = 'Write a date, a time and an offset, as in `2026-03-02T09:00:00Z`.';
  reader.report.add(now.at, { code: 'invalid_value', message: `${quoted(now.text)} is not a time.`, hint });
  return undefined;
}
