import type { ASTNode } from '@marcbachmann/cel-js';
import { functionNames } from '../builtins/catalog.js';
import { originName } from '../builtins/origin.js';
import { checkCall, reportUnknownFunction } from './call.js';
import { maxExpandedLevels } from '../bounds.js';
import { assuming, checkCondition } from './expected.js';
import { checkFormat } from './format.js';
import { checkBind, checkSharedCall } from './functions.js';
import { checkList, checkObject, checkScalar } from './literal.js';
import { checkLookup, isTable } from './lookup.js';
import { checkLoop, loopNames } from './loops.js';
import { aliases, checkNamedCall, qualifiedName } from './namespaces.js';
import {
  checkHasValue,
  checkOptionalRead,
  checkOptionalsEqual,
  isOptional,
  optionalNames,
  readsOptional,
  reportOptional,
} from './optionals.js';
import { checkPath, checkPresence } from './path.js';
import { comparedWithNull } from './guards.js';
import type { Node } from '../node.js';
import { report, reportTooLarge, spanOf, withinSize, type CheckContext } from './context.js';
import { booleanType } from '../type.js';

const builtInNames: ReadonlySet<string> = new Set([
  ...functionNames,
  ...aliases.keys(),
  ...loopNames,
  'has',
  'format',
  'cel.bind',
]);

export function isBuiltInName(name: string): boolean {
  return builtInNames.has(name) || optionalNames.includes(name);
}

/** Turns syntax into a typed tree, and adds every problem that it finds to the context. */
export function check(ast: ASTNode, context: CheckContext): Node | undefined {
  const { expanded } = context;
  if (expanded.levels === maxExpandedLevels) return reportTooLarge(ast, context);
  expanded.levels++;
  const node = checkForm(ast, context);
  expanded.levels--;
  return withinSize(node, context);
}

function checkForm(ast: ASTNode, context: CheckContext): Node | undefined {
  if (isOptional(ast, context)) return reportOptional(ast, context, check);
  switch (ast.op) {
    case 'value':
      return checkScalar(ast, context);
    case 'list':
      return checkList(ast, context, check);
    case 'map':
      return checkObject(ast, context, check);
    case 'id':
    case '.':
    case '[]':
      return checkPath(ast, context, check);
    case '.?':
    case '[?]':
      return reportOptional(ast, context, check);
    case 'call':
      return checkFunction(ast, ast.args[0], ast.args[1], context);
    case 'rcall': {
      if (readsOptional(ast)) return checkOptionalRead(ast, context, check);
      const [method, receiver, args] = ast.args;
      const name = qualifiedName(ast, context);
      return checkFunction(ast, name, name === method ? [receiver, ...args] : args, context);
    }
    case '!_':
      return checkCall('!', [checkCondition(ast.args, context, check)], ast, context);
    case '-_':
      return checkCall('-', [check(ast.args, context)], ast, context);
    case '&&':
    case '||': {
      const [left, right] = ast.args;
      const operands = [
        checkCondition(left, context, check),
        checkCondition(right, assuming(context, left, ast.op === '&&'), check),
      ];
      return checkCall(ast.op, operands, ast, context);
    }
    case '?:': {
      const [condition, then, otherwise] = ast.args;
      const operands = [
        checkCondition(condition, context, check),
        check(then, assuming(context, condition, true)),
        check(otherwise, assuming(context, condition, false)),
      ];
      return checkCall(ast.op, operands, ast, context);
    }
    default: {
      if (ast.op === 'in' && isTable(ast.args[1], context)) {
        const operand = checkLookup(ast, ast.args[1], ast.args[0], context, check);
        return operand && { kind: 'has', operand, type: booleanType, span: spanOf(ast) };
      }
      if (ast.op === '==' || ast.op === '!=') {
        const nullable = comparedWithNull(ast.args);
        if (nullable) return negatedIf(ast.op === '==', checkHas(ast, nullable, context), ast, context);
        if (ast.args.some((operand) => isOptional(operand, context)))
          return negatedIf(ast.op === '!=', checkOptionalsEqual(ast, ast.args, context, check), ast, context);
      }
      return checkCall(
        ast.op,
        ast.args.map((operand) => check(operand, context)),
        ast,
        context,
      );
    }
  }
}

function negatedIf(
  negates: boolean,
  node: Node | undefined,
  ast: ASTNode,
  context: CheckContext,
): Node | undefined {
  return negates ? checkCall('!', [node], ast, context) : node;
}

function checkHas(ast: ASTNode, operand: ASTNode, context: CheckContext): Node | undefined {
  return (isOptional(operand, context) ? checkHasValue : checkPresence)(ast, operand, context, check);
}

function checkFunction(
  ast: ASTNode,
  name: string,
  args: readonly ASTNode[],
  context: CheckContext,
): Node | undefined {
  const shared = context.environment.functions?.byName;
  const own = shared?.get(name);
  if (own) return checkSharedCall(ast, own, args, context, check);
  if (loopNames.includes(name)) return checkLoop(ast, name, args, context, check);
  if (name === 'cel.bind') return checkBind(ast, args, context, check);
  if (name === 'format') return checkFormat(ast, args, context, check);
  if (name === 'has') {
    const [operand] = args;
    if (operand && args.length === 1 && ast.op === 'call') return checkHas(ast, operand, context);
    return report(
      context,
      ast,
      'invalid_guard',
      '`has` takes one field.',
      'Write `has(memo)` or `has(quote.note)`.',
    );
  }
  if (name === originName && !context.environment.lookups) {
    const hint = 'Ask for an origin in a binding, a check, a `let`, an effect or a move.';
    return report(context, ast, 'invalid_origin', '`origin` cannot be used here.', hint);
  }
  if (builtInNames.has(name))
    return checkNamedCall(
      name,
      args.map((arg) => check(arg, context)),
      ast,
      context,
    );

  // Its further arguments may name the variable of a misspelt loop, so they are left unchecked.
  if (args[0]) check(args[0], context);
  const word = name.slice(name.indexOf('.') + 1);
  const start = ast.input.indexOf(word, ast.op === 'rcall' ? ast.args[1].end : ast.start);
  const known = [...builtInNames, ...(ast.op === 'rcall' ? optionalNames : []), ...(shared?.keys() ?? [])];
  return reportUnknownFunction(name, { start, end: start + word.length }, known, context);
}
