import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readContractFiles, readTestFiles } from '../../src/cli/contract-folder.js';
import { runTests } from '../../src/core/testing/run-tests.js';
import { compileContract, isTestFile } from '../../src/core/compile.js';
import type { SourceFile } from '../../src/core/contract/contract.js';
import type { Diagnostic } from '../../src/core/contract/diagnostic.js';
import { exposureOf } from '../../src/core/analysis/exposure/exposure.js';
import { formatDiagnostics } from '../../src/core/contract/format-diagnostics.js';
import { fuzz, testTimeoutMs } from './runs.js';

const examples = new Map<string, SourceFile[]>();
for (const name of readdirSync('contracts')) {
  const dir = `contracts/${name}`;
  examples.set(dir, [...(await readContractFiles(dir)), ...(await readTestFiles(dir))]);
}
for (const path of ['test/core/contract/every-key.yaml', 'test/fuzz/store.yaml'])
  examples.set(path, [{ path: 'contract.yaml', text: readFileSync(path, 'utf8') }]);

// prettier-ignore
const pieces = [...'{}[]:,#&*!|>\'"\\?-%@\t\n\r \0é😀', '<<: ', '*money', '\n---\n', '? ', ': ', '!!', '- ', ''];
// prettier-ignore
const words = ['__proto__', 'constructor', 'null', 'true', '[]', '{}', '""', 'now', 'actor', 'record', 'value', 'item'];
const numbers = ['0', '-1', '0.001', '1e400', '1e-400', '9007199254740993', '9'.repeat(120), '.inf', '0x10'];
const operators = ['==', '!=', '<', '<=', '>', '>=', '&&', '||', '+', '-', '*', '/', 'in'];

/** Replaces a match with one of `others`, or else with another match. Unlike noise, that often still compiles. */
function swap(text: string, pattern: RegExp, at: number, pick: number, others?: string[]) {
  const found = [...text.matchAll(pattern)];
  if (found.length === 0) return text;
  const { index, 0: old } = found[at % found.length];
  const choices = others ?? found.map(([match]) => match);
  return text.slice(0, index) + choices[pick % choices.length] + text.slice(index + old.length);
}

const mutations: Record<string, (text: string, at: number, pick: number) => string> = {
  noise: (text, at, pick) =>
    text.slice(0, at % text.length) +
    pieces[pick % pieces.length] +
    text.slice((at % text.length) + (pick % 13)),
  dropLine: (text, at) => swap(text, /^ *[^#\s].*\n/gm, at, 0, ['']),
  swapLine: (text, at, pick) => swap(text, /(?<=^ +)\w+: .+/gm, at, pick),
  swapValue: (text, at, pick) => swap(text, /(?<=: )[^\n{},]+/g, at, pick),
  swapName: (text, at, pick) => swap(text, /(?<!#.*)[a-z_]+/g, at, pick),
  oddWord: (text, at, pick) => swap(text, /(?<!#.*)[a-z_]+/g, at, pick, words),
  oddNumber: (text, at, pick) => swap(text, /\b\d+(\.\d+)?/g, at, pick, numbers),
  operator: (text, at, pick) =>
    swap(text, /(?<=\S )([=!<>]=|[<>+*/-]|&&|\|\||in)(?= )/g, at, pick, operators),
};

function expectRealText(diagnostics: readonly Diagnostic[], files: SourceFile[]) {
  expect(diagnostics).not.toEqual([]);
  for (const { file, line, column, text: underlined } of diagnostics) {
    const lines = files.find(({ path }) => path === file)?.text.split(/\r\n?|\n/) ?? [];
    const rest = [...lines[line - 1]].slice(column - 1).join('');
    expect(rest.startsWith(underlined.split(/\r|\n/)[0])).toBe(true);
  }
  expect(formatDiagnostics(diagnostics, files)).not.toMatch(/(?!\n)\p{Cc}/u);
}

it(
  'gives any edit of an example a usable contract, or errors that point at real text',
  { timeout: testTimeoutMs },
  async () => {
    const place = fc.noBias(fc.nat());
    const edit = fc.tuple(fc.constantFrom(...Object.keys(mutations)), place, place, place);
    const cases = fc.tuple(
      fc.constantFrom(...examples.keys()),
      fc.array(edit, { minLength: 1, maxLength: 2 }),
    );
    const outcomes = new Set<string>();
    await fuzz(cases, 200, ([name, edits]) => {
      const files = (examples.get(name) ?? []).map((file) => ({ ...file }));
      for (const [mutation, which, at, pick] of edits) {
        const file = files[which % files.length];
        file.text = mutations[mutation](file.text, at, pick);
      }
      const compiled = compileContract(files);
      outcomes.add(Object.keys(compiled)[0]);
      if ('diagnostics' in compiled) {
        expectRealText(compiled.diagnostics, files);
        return;
      }
      expect(exposureOf(compiled.contract).contract).toBe(compiled.contract.id);
      const run = runTests(
        compiled.contract,
        files.filter(({ path }) => isTestFile(path)),
      );
      if ('diagnostics' in run) expectRealText(run.diagnostics, files);
    });
    expect([...outcomes].sort()).toEqual(['contract', 'diagnostics']);
  },
);
