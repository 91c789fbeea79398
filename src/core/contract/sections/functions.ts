import { isBuiltInName } from '../../expression/check/check.js';
import { problemsOfFunction } from '../../expression/compile.js';
import type { Environment, SharedFunction, SharedFunctions } from '../../expression/expression.js';
import { parseSource } from '../../expression/syntax.js';
import type { Report } from '../report.js';
import { readKeys, readProse, readTextList, reportMissing } from '../yaml/read.js';
import type { Entry } from '../yaml/tree.js';
import { readSource, reportProblems } from './expression.js';
import { checkName, whyKeyword } from './names.js';

const sharedNames = ['actor', 'now', 'conversation', 'records'];

/** A faulty function is kept without its syntax, so that its calls add no errors of their own. */
export function readFunctions(entries: readonly Entry[], report: Report): SharedFunctions {
  const named = entries.filter(({ key }) => {
    const reserved = isBuiltInName(key.text)
      ? 'there is a built-in function of that name'
      : whyKeyword(key.text);
    return checkName(key, 'a function', reserved, report);
  });
  return {
    byName: new Map(named.map((entry) => [entry.key.text, readFunction(entry, report)])),
    expanded: { parts: 0 },
  };
}

function readFunction({ key, value }: Entry, report: Report): SharedFunction {
  const keys = readKeys(value, ['description', 'params', 'value'], 'a function', report);
  readProse(keys?.description, report);
  const names = keys?.params ? readTextList(keys.params, report) : [];
  for (const name of names ?? []) {
    const reserved = sharedNames.includes(name.text)
      ? 'expressions already use that name'
      : whyKeyword(name.text);
    checkName(name, 'a parameter', reserved, report);
  }
  if (keys && !keys.value) reportMissing(key.at, 'A function', 'value', 'amount * 2', report);
  const written = readSource(keys?.value, report);
  const declared = {
    name: key.text,
    parameters: names?.map(({ text }) => text) ?? [],
    source: written?.source ?? '',
  };
  if (!written || !names) return declared;
  const ast = parseSource(written.source);
  if (Array.isArray(ast)) {
    reportProblems(ast, written.scalar, report);
    return declared;
  }
  const shared = { ...declared, ast };
  report.functionBodies.set(shared, written.scalar);
  return shared;
}

/** Finds the mistakes that do not depend on the arguments, also in a function that nothing calls. */
export function checkFunctions(environment: Environment, report: Report): void {
  for (const shared of environment.functions?.byName.values() ?? []) {
    const scalar = report.functionBodies.get(shared);
    const problems = problemsOfFunction(shared, environment);
    if (scalar) reportProblems(problems, scalar, report);
  }
}
