import type { ASTNode } from '@marcbachmann/cel-js';
import { functionNames } from '../builtins/catalog.js';
import { originName } from '../builtins/origin.js';
import { checkCall, reportUnknownFunction } from './call.js';
import { checkExpected } from './expected.js';
import { asMap, checkList, checkObject, checkScalar } from './literal.js';
import { checkLookup, isTable } from './lookup.js';
import { checkPath, checkPresence } from './path.js';
import { comparedWithNull, guardsOf, withoutVariable } from './guards.js';
import { isMacroName, type MacroName } from '../macros.js';
import type { Node } from '../node.js';
import { report, spanOf, type CheckContext } from './context.js';
import { booleanType, describeType, mapKeyType, maxLengthOf, type Type } from '../type.js';

/** Turns syntax into a typed tree, and adds every problem that it finds to the context. */
export function check(ast: ASTNode, context: CheckContext): Node | undefined {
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
      return report(context, ast, 'unsupported', 'There is no optional chaining.', 'Guard it with `has(…)`.');
    case 'call':
      return checkFunction(ast, ast.args[0], ast.args[1], context);
    case 'rcall':
      return checkFunction(ast, ast.args[0], [ast.args[1], ...ast.args[2]], context);
    case '!_':
      return checkCall('!', [checkCondition(ast.args, context)], ast, context);
    case '-_':
      return checkCall('-', [check(ast.args, context)], ast, context);
    case '&&':
    case '||': {
      const [left, right] = ast.args;
      const operands = [
        checkCondition(left, context),
        checkCondition(right, assuming(context, left, ast.op === '&&')),
      ];
      return checkCall(ast.op, operands, ast, context);
    }
    case '?:': {
      const [condition, then, otherwise] = ast.args;
      const operands = [
        checkCondition(condition, context),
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
      const nullable = (ast.op === '==' || ast.op === '!=') && comparedWithNull(ast.args);
      if (!nullable)
        return checkCall(
          ast.op,
          ast.args.map((operand) => check(operand, context)),
          ast,
          context,
        );
      const presence = checkPresence(ast, nullable, context, check);
      return ast.op === '!=' ? presence : checkCall('!', [presence], ast, context);
    }
  }
}

function assuming(context: CheckContext, condition: ASTNode, outcome: boolean): CheckContext {
  return { ...context, guards: [...context.guards, ...guardsOf(condition, outcome)] };
}

function checkCondition(ast: ASTNode, context: CheckContext): Node | undefined {
  const node = check(ast, context);
  const problems = node ? checkExpected(node, booleanType) : [];
  context.problems.push(...problems);
  return problems.length > 0 ? undefined : node;
}

function checkFunction(
  ast: ASTNode,
  name: string,
  args: readonly ASTNode[],
  context: CheckContext,
): Node | undefined {
  if (isMacroName(name)) return checkComprehension(ast, name, args, context);
  if (name === 'has') {
    const [operand] = args;
    if (operand && args.length === 1 && ast.op === 'call') return checkPresence(ast, operand, context, check);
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
  if (functionNames.has(name))
    return checkCall(
      name,
      args.map((arg) => check(arg, context)),
      ast,
      context,
    );

  // Its further arguments may name the variable of a misspelt loop, so they are left unchecked.
  if (args[0]) check(args[0], context);
  const start = ast.input.indexOf(name, ast.op === 'rcall' ? ast.args[1].end : ast.start);
  return reportUnknownFunction(name, { start, end: start + name.length }, context);
}

function checkComprehension(
  ast: ASTNode,
  macro: MacroName,
  args: readonly ASTNode[],
  context: CheckContext,
): Node | undefined {
  const [targetAst, variableAst, bodyAst] = args;
  if (!targetAst || variableAst?.op !== 'id' || !bodyAst || args.length > 3) {
    const message = `\`${macro}\` takes a name for the item, and one expression.`;
    return report(context, ast, 'invalid_loop', message, `Write \`items.${macro}(item, …)\`.`);
  }
  const checked = check(targetAst, context);
  const target = checked && asMap(checked);
  const element = target && elementOf(target, context);
  const variable = variableAst.args;
  const locals = new Map(context.locals).set(variable, element);
  const inner = { ...context, locals, guards: withoutVariable(context.guards, variable) };
  const body = macro === 'map' ? check(bodyAst, inner) : checkCondition(bodyAst, inner);
  if (!target || !element || !body) return undefined;

  const list: Type = {
    kind: 'list',
    element: macro === 'map' ? body.type : element,
    maxLength: maxLengthOf(target.type),
  };
  const type = macro === 'map' || macro === 'filter' ? list : booleanType;
  return { kind: 'comprehension', macro, target, variable, body, type, span: spanOf(ast) };
}

function elementOf({ type, span }: Node, context: CheckContext): Type | undefined {
  if (type.kind === 'list') return type.element;
  if (type.kind === 'map') return mapKeyType;
  const message = `This ${describeType(type)} has no items to loop over.`;
  report(context, span, 'type_mismatch', message, 'Loop over a list, or the keys of a map.');
  return undefined;
}
