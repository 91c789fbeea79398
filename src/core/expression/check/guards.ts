import type { ASTNode } from '@marcbachmann/cel-js';

/**
 * The paths that are known to be present. They come from syntax, not from checked nodes, so that
 * a mistake elsewhere in a condition does not make its guards seem missing too.
 */
export type Guards = readonly string[];

export function pathOf(ast: ASTNode): string {
  if (ast.op === '.' || ast.op === '.?') return `${pathOf(ast.args[0])}.${ast.args[1]}`;
  if (ast.op === '[]' || ast.op === '[?]') return `${pathOf(ast.args[0])}[${pathOf(ast.args[1])}]`;
  if (ast.op === 'value' && typeof ast.args === 'string') return JSON.stringify(ast.args);
  return ast.input.slice(ast.start, ast.end);
}

/** A path and each that leads to it, all of which are present if it is. */
function stepsTo(ast: ASTNode): Guards {
  const isStep = ast.op === '.' || ast.op === '.?' || ast.op === '[]' || ast.op === '[?]';
  return [pathOf(ast), ...(isStep ? stepsTo(ast.args[0]) : [])];
}

/** The `x` of `x == null`, `null != x` and the like. */
export function comparedWithNull([left, right]: readonly [ASTNode, ASTNode]): ASTNode | undefined {
  if (right.op === 'value' && right.args === null) return left;
  return left.op === 'value' && left.args === null ? right : undefined;
}

/** What must be present if `condition` has this outcome. */
export function guardsOf(condition: ASTNode, outcome: boolean): Guards {
  switch (condition.op) {
    case 'call':
      return outcome && condition.args[0] === 'has' ? condition.args[1].flatMap(stepsTo) : [];
    case 'rcall':
      return outcome && condition.args[0] === 'hasValue' ? stepsTo(condition.args[1]) : [];
    case '==':
    case '!=': {
      const operand = comparedWithNull(condition.args);
      return operand && outcome === (condition.op === '!=') ? stepsTo(operand) : [];
    }
    case '!_':
      return guardsOf(condition.args, !outcome);
    case '&&':
    case '||': {
      const left = guardsOf(condition.args[0], outcome);
      const right = guardsOf(condition.args[1], outcome);
      const bothHold = outcome === (condition.op === '&&');
      return bothHold ? [...left, ...right] : left.filter((path) => right.includes(path));
    }
    default:
      return [];
  }
}

/** A loop variable hides any outer one of its name, and with it the guards on that one. */
export function withoutVariable(guards: Guards, name: string): Guards {
  const mention = new RegExp(`(?<![\\w.])${name}\\b`);
  return guards.filter((path) => !mention.test(path));
}
