import type { Contract } from '../../contract/contract.js';
import type { Diagnostic } from '../../contract/diagnostic.js';
import { Report, ReportFull } from '../../contract/report.js';
import { parseFile } from '../../contract/yaml/parse-file.js';
import { readKeys } from '../../contract/yaml/read.js';
import { storedRecordsOf } from './given.js';
import { readAct } from './step.js';
import { blank, readSetting, settingKeys } from './test-file.js';
import { TestReader } from './reader.js';
import type { Act, TestCase } from '../test-case.js';

/** What a trial's diagnostics name as their file. No contract file can be called this. */
const file = 'trial';
const trialKeys = [...settingKeys, 'propose', 'id', 'input', 'unset'] as const;

/** One proposal and its setting, in the words of a test file, with nothing expected. */
export interface Trial extends Pick<TestCase, 'nowMs' | 'given' | 'answers' | 'conversation'> {
  readonly act: Act;
}

export function readTrial(contract: Contract, text: string): Trial | { readonly diagnostics: Diagnostic[] } {
  const report = new Report([{ path: file, text }]);
  try {
    const trial = read(new TestReader(contract, report));
    if (trial && report.isEmpty) return trial;
  } catch (error) {
    if (!(error instanceof ReportFull)) throw error;
  }
  return { diagnostics: report.diagnostics() };
}

function read(reader: TestReader): Trial | undefined {
  const { report } = reader;
  const keys = readKeys(parseFile(file, { usedCharacters: 0 }, report), trialKeys, 'a trial', report) ?? {};
  if (!keys.propose && report.isEmpty) {
    report.add(
      { file, start: 0, end: 0 },
      { code: 'missing_key', message: 'Nothing is proposed.', hint: 'Name an action under `propose`.' },
    );
  }
  const setting = readSetting(keys, blank, reader);
  const given = storedRecordsOf(setting.given, report);
  const act = readAct('propose', keys, setting, reader);
  return (
    act && { nowMs: setting.nowMs, given, answers: setting.answers, conversation: setting.conversation, act }
  );
}
