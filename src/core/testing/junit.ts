import { printable } from '../contract/format-diagnostics.js';
import { failureLines } from './format-run.js';
import type { TestResult } from './run-tests.js';

/** One suite for each file. */
export function junitOf(tests: readonly TestResult[]): string {
  const suites = [...new Set(tests.map(({ file }) => file))].flatMap((file) => {
    const own = tests.filter((test) => test.file === file);
    return [`  <testsuite name="${escaped(file)}" ${counts(own)}>`, ...own.map(testCase), '  </testsuite>'];
  });
  return documentOf(counts(tests), suites);
}

/** For a run that could not start, so that no reader takes an earlier run's file for this one's. */
export function junitOfError(code: string, message: string): string {
  const totals = 'tests="1" failures="0" errors="1"';
  const error = `<error message="${escaped(code)}">${message.split('\n').map(escaped).join('\n')}</error>`;
  return documentOf(totals, [
    `  <testsuite name="countersign" ${totals}>`,
    `    <testcase name="the contract and its tests can be run" classname="countersign">${error}</testcase>`,
    '  </testsuite>',
  ]);
}

function documentOf(totals: string, lines: readonly string[]): string {
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${totals}>`,
    ...lines,
    '</testsuites>\n',
  ].join('\n');
}

function counts(tests: readonly TestResult[]): string {
  return `tests="${tests.length}" failures="${tests.filter(({ failure }) => failure).length}" errors="0"`;
}

function testCase(test: TestResult): string {
  const start = `    <testcase name="${escaped(test.name)}" classname="${escaped(test.file)}"`;
  if (!test.failure) return `${start}/>`;
  const text = failureLines(test).map(escaped).join('\n');
  return `${start}><failure message="${escaped(test.failure.step)}">${text}</failure></testcase>`;
}

/** XML 1.0 has no way to write most control characters, U+FFFE or U+FFFF, so those are spelt out. */
function escaped(text: string): string {
  return printable(text)
    .replace(/[\uFFFE\uFFFF]/g, (character) => `\\u{${character.charCodeAt(0).toString(16)}}`)
    .replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
