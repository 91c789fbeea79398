import { definitionOf } from '../../expression/check/definitions.js';
import type { Environment, Expression } from '../../expression/expression.js';
import type { Node } from '../../expression/node.js';
import { maxLets } from '../bounds.js';
import { compareText, type Location } from '../diagnostic.js';
import type { Report } from '../report.js';
import { counted, quoted } from '../wording.js';
import { readEntries } from '../yaml/read.js';
import type { Entry, Scalar, Tree } from '../yaml/tree.js';
import { readExpression, unknownNamesIn } from './expression.js';
import type { Member } from '../../expression/type.js';
import { checkName, whyReservedInAction } from './names.js';

/** The `let` values, and the environment with them in it. Each is compiled after those that it reads. */
export function readLets(
  tree: Tree | undefined,
  inputs: Environment,
  defined: DefinedNames,
  report: Report,
): { lets: Map<string, Expression>; environment: Environment } {
  const pending = new Map(readNames(tree, defined, report).map((entry) => [entry.key.text, entry]));
  const variables = new Map(inputs.variables);
  const names = new Set(pending.keys());
  const definitions = new Map<string, Node>();
  const environment = { ...inputs, variables, definitions };
  const lets: [string, Expression][] = [];
  const path: string[] = [];

  const visit = ({ key, value }: Entry): void => {
    const name = key.text;
    path.push(name);
    const loopsTo = visitNeeded(value);
    if (loopsTo) reportCycle([...path.slice(path.indexOf(loopsTo)), loopsTo], value, report);
    const expression = loopsTo ? undefined : readExpression(value, environment, undefined, report);
    if (expression) {
      lets.push([name, expression]);
      const { type } = expression.node;
      const definition = definitionOf(expression.node, names, definitions);
      if (definition) definitions.set(name, definition);
      const readsFlag = type.kind === 'boolean' && expression.possibilities !== undefined;
      variables.set(name, { type: readsFlag ? { kind: 'boolean', readsFlag } : type, optional: false });
    } else {
      report.faultyNames.add(name);
    }
    pending.delete(name);
    path.pop();
  };

  /** Returns the name that closes a cycle, if any. It looks again, since one unknown name can hide others. */
  const visitNeeded = (value: Tree): string | undefined => {
    const needed = unknownNamesIn(value, environment).filter((name) => pending.has(name));
    for (const name of needed) {
      if (path.includes(name)) return name;
      const entry = pending.get(name);
      if (entry) visit(entry);
    }
    return needed.length > 0 ? visitNeeded(value) : undefined;
  };

  for (const entry of pending.values()) visit(entry);
  return { lets: new Map(lets.sort(([a], [b]) => compareText(a, b))), environment };
}

function readNames(tree: Tree | undefined, defined: DefinedNames, report: Report): Entry[] {
  const entries = readEntries(tree, report);
  const excess = entries?.[maxLets];
  if (!entries || excess) report.incomplete = true;
  if (excess) {
    report.add(excess.key.at, {
      code: 'too_many_lets',
      message: `An action has at most ${counted(maxLets, '`let` value')}.`,
      hint: 'Write a value that is used once in its place.',
    });
  }
  const usable = (entries ?? [])
    .slice(0, maxLets)
    .filter(({ key }) => checkVariableName(key, defined, report));
  for (const { key } of usable) defined.set(key.text, key.at);
  return usable;
}

function reportCycle(cycle: readonly string[], { at }: Tree, report: Report): void {
  report.add(at, {
    code: 'let_cycle',
    message: `A \`let\` cannot depend on itself: ${cycle.map(quoted).join(' → ')}.`,
    hint: 'Compute one of them from the inputs, `actor` or `records` instead.',
  });
}

/** Where each name of one action is defined. Inputs, facts, lets, `as` and `named` share one set of names. */
export type DefinedNames = Map<string, Location>;

/** Whether the name is usable and free. */
export function checkVariableName(name: Scalar, defined: DefinedNames, report: Report): boolean {
  if (!checkName(name, 'a variable', whyReservedInAction(name.text), report)) return false;
  const first = defined.get(name.text);
  if (!first) return true;
  report.add(name.at, {
    code: 'duplicate',
    message: `This action already has something named ${quoted(name.text)}.`,
    hint: 'Rename one of the two: inputs, facts, `let`, `as` and `named` share one set of names.',
    first,
  });
  return false;
}

export function withVariable(environment: Environment, name: string, member: Member): Environment {
  return { ...environment, variables: new Map(environment.variables).set(name, member) };
}
