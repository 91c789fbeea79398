import { freeVariables } from '../walk.js';
import type { CheckContext, Meaning } from './context.js';
import { withoutVariable } from './guards.js';

/** From here on, `name` stands for `meaning`. */
export function withLocal(context: CheckContext, name: string, meaning: Meaning | undefined): CheckContext {
  return {
    ...context,
    locals: new Map(context.locals).set(name, meaning),
    guards: withoutVariable(context.guards, name),
  };
}

export function withLoopVariable(context: CheckContext, name: string): CheckContext {
  return { ...context, loopVariables: [...context.loopVariables, name] };
}

/** Whether a loop variable of this name would hide a variable that another local's meaning reads. */
export function isCaptured(name: string, { locals }: CheckContext): boolean {
  return [...locals].some(([local, meaning]) => {
    if (local === name || !meaning) return false;
    const nodes = meaning.kind === 'optional' ? [...meaning.tests, meaning.value] : [meaning];
    return nodes.some((node) => node && freeVariables(node).has(name));
  });
}

/** A name that no contract can spell, and that no enclosing loop has. */
export function freshName(name: string, { loopVariables }: CheckContext): string {
  return `${name}#${String(loopVariables.length)}`;
}
