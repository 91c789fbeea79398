import type { Environment } from '../../expression/expression.js';
import type { Member } from '../../expression/type.js';
import type { Location } from '../diagnostic.js';
import type { Report } from '../report.js';
import { quoted } from '../wording.js';
import type { Scalar } from '../yaml/tree.js';
import { checkName, whyReservedInAction } from './names.js';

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
