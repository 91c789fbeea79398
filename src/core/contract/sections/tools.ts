import { suggestion } from '../../expression/suggest.js';
import type { ToolSetting } from '../contract.js';
import type { Report } from '../report.js';
import { maxToolNameCharacters, statusToolName, type ToolTarget } from '../tools.js';
import { quoted } from '../wording.js';
import { readBoolean, readKeys, readProse, readText } from '../yaml/read.js';
import type { Entry, Tree } from '../yaml/tree.js';

/** `tools`: what the author says of the generated tools, by their generated names. */
export function readTools(
  entries: readonly Entry[],
  generated: ReadonlyMap<string, ToolTarget>,
  report: Report,
): Map<string, ToolSetting> {
  const settings = new Map<string, ToolSetting>();
  const taken = new Set(generated.keys());
  for (const { key, value } of entries) {
    if (!generated.has(key.text)) {
      report.add(key.at, {
        code: 'unknown_tool',
        message: `No tool is generated with the name ${quoted(key.text)}.`,
        hint: suggestion(key.text, generated.keys()),
      });
    }
    const keys = readKeys(value, ['name', 'description', 'hidden'], 'a tool', report) ?? {};
    const name = readName(keys.name, key.text, taken, report);
    const description = readProse(keys.description, report);
    const hidden = readBoolean(keys.hidden, report) ? true : undefined;
    if (key.text === statusToolName && (name ?? hidden)) {
      report.add(key.at, {
        code: 'misplaced_key',
        message: `${quoted(statusToolName)} cannot be hidden or renamed: results tell the model to call it.`,
        hint: 'Keep only `description`.',
      });
    }
    if (name ?? description ?? hidden) settings.set(key.text, { name, description, hidden });
  }
  return settings;
}

function readName(
  tree: Tree | undefined,
  own: string,
  taken: Set<string>,
  report: Report,
): string | undefined {
  const name = readText(tree, report);
  if (!name || name.text === own) return undefined;
  if (name.text.length > maxToolNameCharacters || !/^[A-Za-z][\w-]*$/.test(name.text)) {
    report.add(name.at, {
      code: 'invalid_name',
      message: `${quoted(name.text)} cannot name a tool.`,
      hint: `Start with a letter and go on with letters, digits, _ or -, up to ${String(maxToolNameCharacters)} characters.`,
    });
  } else if (taken.has(name.text)) {
    report.add(name.at, {
      code: 'reserved_name',
      message: `${quoted(name.text)} already names another tool.`,
      hint: 'Choose another name.',
    });
  }
  taken.add(name.text);
  return name.text;
}
