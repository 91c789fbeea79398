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
import { report, spanOf, type Scope } from './scope.js';
import { booleanType, describeType, mapKeyType, maxLengthOf, type Type } from '../type.js';

/** Turns syntax into a typed tree, and adds every problem that it finds to the scope. */
export function check(ast: ASTNode, scope: Scope): Node | undefined {
  switch (ast.op) {
    case 'value':
      return checkScalar(ast, scope);
    case 'list':
      return checkList(ast, scope, check);
    case 'map':
      return checkObject(ast, scope, check);
    case 'id':
    case '.':
    case '[]':
      return checkPath(ast, scope, check);
    case '.?':
    case '[?]':
      return report(scope, ast, 'unsupported', 'There is no optional chaining.', 'Guard it with `has(…)`.');
    case 'call':
      return checkFunction(ast, ast.args[0], ast.args[1], scope);
    case 'rcall':
      return checkFunction(ast, ast.args[0], [ast.args[1], ...ast.args[2]], scope);
    case '!_':
      return checkCall('!', [checkCondition(ast.args, scope)], ast, scope);
    case '-_':
      return checkCall('-', [check(ast.args, scope)], ast, scope);
    case '&&':
    case '||': {
      const [left, right] = ast.args;
      const operands = [
        checkCondition(left, scope),
        checkCondition(right, assuming(scope, left, ast.op === '&&')),
      ];
      return checkCall(ast.op, operands, ast, scope);
    }
    case '?:': {
      const [condition, then, otherwise] = ast.args;
      const operands = [
        checkCondition(condition, scope),
        check(then, assuming(scope, condition, true)),
        check(otherwise, assuming(scope, condition, false)),
      ];
      return checkCall(ast.op, operands, ast, scope);
    }
    default: {
      if (ast.op === 'in' && isTable(ast.args[1], scope)) {
        const operand = checkLookup(ast, ast.args[1], ast.args[0], scope, check);
        return operand && { kind: 'has', operand, type: booleanType, span: spanOf(ast) };
      }
      const nullable = (ast.op === '==' || ast.op === '!=') && comparedWithNull(ast.args);
      if (!nullable)
        return checkCall(
          ast.op,
          ast.args.map((operand) => check(operand, scope)),
          ast,
          scope,
        );
      const presence = checkPresence(ast, nullable, scope, check);
      return ast.op === '!=' ? presence : checkCall('!', [presence], ast, scope);
    }
  }
}

function assuming(scope: Scope, condition: ASTNode, outcome: boolean): Scope {
  return { ...scope, guards: [...scope.guards, ...guardsOf(condition, outcome)] };
}

function checkCondition(ast: ASTNode, scope: Scope): Node | undefined {
  const node = check(ast, scope);
  const problems = node ? checkExpected(node, booleanType) : [];
  scope.problems.push(...problems);
  return problems.length > 0 ? undefined : node;
}

function checkFunction(ast: ASTNode, name: string, args: readonly ASTNode[], scope: Scope): Node | undefined {
  if (isMacroName(name)) return checkComprehension(ast, name, args, scope);
  if (name === 'has') {
    const [operand] = args;
    if (operand && args.length === 1 && ast.op === 'call') return checkPresence(ast, operand, scope, check);
    return report(
      scope,
      ast,
      'invalid_guard',
      '`has` takes one field.',
      'Write `has(memo)` or `has(quote.note)`.',
    );
  }
  if (name === originName && !scope.environment.lookups) {
    const hint = 'Ask for an origin in a binding, a check, a `let`, an effect or a move.';
    return report(scope, ast, 'invalid_origin', '`origin` cannot be used here.', hint);
  }
  if (functionNames.has(name))
    return checkCall(
      name,
      args.map((arg) => check(arg, scope)),
      ast,
      scope,
    );

  // Its further arguments may name the variable of a misspelt loop, so they are left unchecked.
  if (args[0]) check(args[0], scope);
  const start = ast.input.indexOf(name, ast.op === 'rcall' ? ast.args[1].end : ast.start);
  return reportUnknownFunction(name, { start, end: start + name.length }, scope);
}

function checkComprehension(
  ast: ASTNode,
  macro: MacroName,
  args: readonly ASTNode[],
  scope: Scope,
): Node | undefined {
  const [targetAst, variableAst, bodyAst] = args;
  if (!targetAst || variableAst?.op !== 'id' || !bodyAst || args.length > 3) {
    const message = `\`${macro}\` takes a name for the item, and one expression.`;
    return report(scope, ast, 'invalid_loop', message, `Write \`items.${macro}(item, …)\`.`);
  }
  const checked = check(targetAst, scope);
  const target = checked && asMap(checked);
  const element = target && elementOf(target, scope);
  const variable = variableAst.args;
  const locals = new Map(scope.locals).set(variable, element);
  const inner = { ...scope, locals, guards: withoutVariable(scope.guards, variable) };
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

function elementOf({ type, span }: Node, scope: Scope): Type | undefined {
  if (type.kind === 'list') return type.element;
  if (type.kind === 'map') return mapKeyType;
  const message = `This ${describeType(type)} has no items to loop over.`;
  report(scope, span, 'type_mismatch', message, 'Loop over a list, or the keys of a map.');
  return undefined;
}
