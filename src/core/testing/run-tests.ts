import type { Contract, SourceFile } from '../contract/contract.js';
import type { Diagnostic } from '../contract/diagnostic.js';
import { Report, ReportFull } from '../contract/report.js';
import { readTestFile } from './read/test-file.js';
import { rulesOf } from './rule-names.js';
import { runTest, type Failure } from './run-test.js';
import type { TestFile } from './test-case.js';

export interface TestResult {
  readonly file: string;
  readonly name: string;
  readonly failure: (Omit<Failure, 'at'> & { readonly line: number }) | null;
}

export interface TestRun {
  /** At least one test ran, and none failed. */
  readonly passed: boolean;
  readonly tests: readonly TestResult[];
  /** The rules that no test made fire; `null` if a filter left tests out. */
  readonly unfired: readonly string[] | null;
}

/** Runs the tests whose name contains `filter`, or none if a file has a mistake. */
export function runTests(
  contract: Contract,
  files: readonly SourceFile[],
  filter = '',
): TestRun | { readonly diagnostics: readonly Diagnostic[] } {
  const report = new Report(files);
  const all = readTestFiles(contract, files, report).flatMap(({ tests }) => tests);
  if (!report.isEmpty) return { diagnostics: report.diagnostics() };

  const chosen = all.filter(({ name }) => name.toLowerCase().includes(filter.toLowerCase()));
  const fired = new Set<string>();
  const tests = chosen.map((test): TestResult => {
    const { file, name } = test;
    const failed = runTest(contract, test, fired);
    if (!failed) return { file, name, failure: null };
    const { at, ...failure } = failed;
    return {
      file,
      name,
      failure: { line: report.textOf(file).slice(0, at.start).split('\n').length, ...failure },
    };
  });
  return {
    passed: tests.length > 0 && tests.every(({ failure }) => !failure),
    tests,
    unfired: chosen.length < all.length ? null : rulesOf(contract).filter((rule) => !fired.has(rule)),
  };
}

/** They can be used only if the report stays empty. */
export function readTestFiles(contract: Contract, files: readonly SourceFile[], report: Report): TestFile[] {
  const budget = { usedCharacters: 0 };
  try {
    return files.flatMap(({ path }) => readTestFile(path, contract, budget, report) ?? []);
  } catch (error) {
    if (!(error instanceof ReportFull)) throw error;
    return [];
  }
}
