import { printable } from '../contract/format-diagnostics.js';
import { counted } from '../contract/wording.js';
import type { TestResult, TestRun } from './run-tests.js';

/** A line for each test, then each failure, then a summary. Safe to print on a terminal. */
export function formatRun({ tests, unfired }: TestRun): string {
  const list = tests.flatMap(({ file, name, failure }, index) => [
    ...(file === tests[index - 1]?.file ? [] : [file]),
    `  ${failure ? 'FAIL' : 'ok  '}  ${name}`,
  ]);
  const failed = tests.filter(({ failure }) => failure);
  const failures = failed.map((test) => [
    `FAIL  ${test.name}`,
    ...failureLines(test).map((line) => `  ${line}`),
  ]);
  const total = counted(tests.length, 'test');
  const summary = failed.length === 0 ? `${total} passed.` : `${failed.length} of ${total} failed.`;
  return [list, ...failures, unfiredLines(unfired), [summary]]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map(printable).join('\n'))
    .join('\n\n');
}

export function failureLines({ file, failure }: TestResult): string[] {
  if (!failure) return [];
  return [
    `${file}:${failure.line}: ${failure.step}`,
    ...failure.differences.flatMap(({ subject, expected, actual }) => [
      subject,
      `  expected: ${expected}`,
      `  actual:   ${actual}`,
    ]),
    ...(failure.findings.length > 0 ? ['findings'] : []),
    ...failure.findings.map(({ rule, effect, message }) => `  ${rule} (${effect}): ${message}`),
  ];
}

function unfiredLines(unfired: TestRun['unfired']): string[] {
  if (!unfired) return [];
  if (unfired.length === 0) return ['Every rule fired in some test.'];
  return [
    `No test made ${unfired.length === 1 ? 'this rule' : 'these rules'} fire:`,
    ...unfired.map((rule) => `  ${rule}`),
  ];
}
