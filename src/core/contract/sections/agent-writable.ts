import type { Report } from '../report.js';
import { readProse, reportWrongType } from '../yaml/read.js';
import { typeOfTree, type Tree } from '../yaml/tree.js';

/** The reason that `agent_writable` gives. `true` is none. */
export function readAgentWritable(tree: Tree | undefined, report: Report): string | undefined {
  const hint = 'Say why an agent may write this, as in `agent_writable: Customers set their own budget`.';
  return readReason(tree, hint, report);
}

/** The reason that `agent_readable` gives. */
export function readAgentReadable(tree: Tree | undefined, report: Report): string | undefined {
  const hint =
    'Say why it cannot echo what was sent, as in `agent_readable: The bank makes this id at random`.';
  return readReason(tree, hint, report);
}

function readReason(tree: Tree | undefined, hint: string, report: Report): string | undefined {
  if (tree?.kind !== 'scalar' || typeOfTree(tree) !== 'text') {
    reportWrongType(tree, 'a reason', hint, report);
    return undefined;
  }
  if (tree.text.trim() !== '') return readProse(tree, report);
  report.add(tree.at, { code: 'invalid_value', message: 'This reason is blank.', hint });
  return undefined;
}
