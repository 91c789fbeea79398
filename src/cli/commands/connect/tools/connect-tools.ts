/** What `connect mcp` and `connect openapi` share: choosing, checking and writing the operations that a system offers. */
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { compileContract } from '../../../../core/compile.js';
import { maxContractBytes } from '../../../../core/contract/bounds.js';
import type { SourceFile } from '../../../../core/contract/contract.js';
import { formatDiagnostics } from '../../../../core/contract/format-diagnostics.js';
import { Report } from '../../../../core/contract/report.js';
import { parseFile } from '../../../../core/contract/yaml/parse-file.js';
import { counted } from '../../../../core/contract/wording.js';
import { CountersignError } from '../../../../core/error.js';
import { suggestion } from '../../../../core/expression/suggest.js';
import type { JsonObject } from '../../../../core/values/json.js';
import { readContractFiles } from '../../../contract-folder.js';
import { visible } from '../../../terminal.js';
import { exactNamesFirst, snakeCase } from '../names.js';
import { ConnectorFile, type OfferedOperation } from './connector-file.js';

export interface ToolOptions {
  readonly out: string;
  readonly only?: readonly string[];
  readonly check?: boolean;
  readonly secret?: string;
}

export interface LeftOut {
  readonly name: string;
  readonly reason: string;
}

export interface Offer {
  /** The connector's own keys, such as `type`. */
  readonly settings: JsonObject;
  readonly operations: readonly (OfferedOperation | LeftOut)[];
  /** What the operator must still do. */
  readonly advice: readonly string[];
}

/** The contract's files so far, if there are any. */
export async function filesIn(dir: string): Promise<SourceFile[]> {
  try {
    return existsSync(dir) ? await readContractFiles(dir) : [];
  } catch (error) {
    if (error instanceof CountersignError && error.code === 'empty_contract') return [];
    throw error;
  }
}

export async function connectTools(name: string, offer: Offer, options: ToolOptions): Promise<void> {
  const path = `${name}.yaml`;
  const shownPath = join(options.out, path);
  const files = await filesIn(options.out);
  const before = files.find((each) => each.path === path);
  if (before) checkSyntax(before);
  else if (options.check)
    throw refusal('usage', `There is no ${shownPath} to check. Run this without --check.`);

  const file = new ConnectorFile(name, offer.settings, before?.text ?? '');
  const judged = chosen(offer.operations, options.only).map((each) => judge(name, offer.settings, each));
  const usable = judged.filter((each) => 'pinned' in each);
  const leftOut = judged.filter((each) => 'reason' in each);
  const offered = new Set((options.only ? offer.operations : usable).map((each) => each.name));
  for (const each of leftOut) offered.delete(each.name);
  const differences = [
    ...usable.flatMap((each) => {
      const keys = file.changesOf(each);
      return keys?.length === 0 ? [] : `${each.name}: ${keys ? `changed (${keys.join(', ')})` : 'new'}`;
    }),
    ...file.names
      .filter((each) => !offered.has(each))
      .map((each) => `${each}: gone, so remove it from the file`),
  ];
  if (options.check) {
    print(
      differences.length > 0
        ? section(`Not as ${shownPath} has it:`, differences)
        : [`${shownPath} is up to date.`],
    );
    if (differences.length > 0) process.exitCode = 1;
    return;
  }

  const omissions = section('Left out:', [
    ...leftOut.map((each) => `${each.name}: ${each.reason}`),
    ...usable.flatMap((each) => each.notes.map((note) => `part of ${each.name}: ${note}`)),
  ]);
  if (usable.length === 0) {
    print(omissions);
    throw refusal('empty_contract', 'Nothing was written: there is no operation that can be used.');
  }
  for (const each of exactNamesFirst(usable, (operation) => operation.name)) file.pin(each);
  const text = file.toString();
  const after = [...files.filter((each) => each !== before), { path, text }];
  const compiled = compileContract(after);
  const diagnostics = 'diagnostics' in compiled ? compiled.diagnostics : [];
  if (diagnostics.some(({ code }) => code === 'contract_too_large' || code === 'type_too_large')) {
    const example = usable.slice(0, 2).map((each) => each.name);
    throw refusal(
      'contract_too_large',
      `Nothing was written: ${counted(usable.length, 'operation')} are more than a contract of ${counted(maxContractBytes, 'byte')} can hold. Name those that agents need, as in --only ${example.join()}`,
    );
  }
  await mkdir(options.out, { recursive: true });
  await writeFile(shownPath, text);

  const hinted = usable.filter((each) => each.readOnly === 'hinted' && !file.changesOf(each));
  print([
    `Wrote ${shownPath}, with ${counted(usable.length, 'operation')}. Nothing is granted yet: give a role the actions that it needs.`,
    ...section('Since the last time:', before ? differences : []),
    ...omissions,
    ...section(
      'The server says that these change nothing. Add `read_only: true` where you agree:',
      hinted.map((each) => each.name),
    ),
    ...section('To call it:', offer.advice),
  ]);
  if (diagnostics.length > 0)
    throw new CountersignError('invalid_contract', formatDiagnostics(diagnostics, after));
}

/** A file that cannot be parsed cannot be edited without losing something. */
function checkSyntax(file: SourceFile): void {
  const report = new Report([file]);
  const tree = parseFile(file.path, { usedCharacters: 0 }, report);
  if (!report.isEmpty)
    throw new CountersignError('invalid_contract', formatDiagnostics(report.diagnostics(), [file]));
  if (tree && tree.kind !== 'mapping')
    throw refusal('invalid_contract', `${file.path} is no part of a contract.`);
}

function chosen<Named extends { name: string }>(all: readonly Named[], only?: readonly string[]): Named[] {
  const wanted = only?.flatMap((name) => {
    const found =
      all.find((each) => each.name === name) ?? all.find((each) => snakeCase(each.name, '') === name);
    if (found) return found;
    const hint = suggestion(
      name,
      all.map((each) => each.name),
    );
    throw refusal('usage', `There is no operation ${name}. ${hint}`);
  });
  return all.filter((each) => wanted?.includes(each) ?? true);
}

/** The compiler has the last word on what a contract can hold, so each operation is put to it alone. */
function judge(
  name: string,
  settings: JsonObject,
  each: OfferedOperation | LeftOut,
): OfferedOperation | LeftOut {
  if ('reason' in each) return each;
  const file = new ConnectorFile(name, settings, '');
  file.pin(each);
  const compiled = compileContract([{ path: `${name}.yaml`, text: file.toString() }]);
  const [mistake] = 'diagnostics' in compiled ? compiled.diagnostics : [];
  return mistake ? { name: each.name, reason: `${mistake.message} (${mistake.text.slice(0, 60)})` } : each;
}

function section(heading: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? ['', heading, ...lines.map((line) => `  ${line}`)] : [];
}

function print(lines: readonly string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.map(visible).join('\n').trim()}\n`);
}

export function refusal(code: string, message: string): CountersignError {
  return new CountersignError(code, visible(message));
}
