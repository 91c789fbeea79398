/** A `let` is written out where its parts must be seen, and in an input's rule, which is judged before it has a value. */
import type { Environment } from '../expression.js';
import type { Node } from '../node.js';
import { isJoined } from '../type.js';
import { extentOf, freeVariables, mapChildren, nodesIn, placedAt } from '../walk.js';

/** Values that each read the one before twice would double at every step. */
const maxDefinitionParts = 200;

/** With no other of `lets` left in it. `undefined` if that is too large, or a loop in it would hide a name. */
export function definitionOf(
  node: Node,
  lets: ReadonlySet<string>,
  definitions: ReadonlyMap<string, Node>,
): Node | undefined {
  const loops = nodesIn(node).flatMap((part) => (part.kind === 'comprehension' ? [part.variable] : []));
  const needed = [...freeVariables(node)].filter((name) => lets.has(name));
  if (!needed.every((name) => isInView(name, definitions.get(name), loops))) return undefined;
  const writeOut = (part: Node): Node =>
    (part.kind === 'variable' && needed.includes(part.name) && definitions.get(part.name)) ||
    mapChildren(part, writeOut);
  const definition = writeOut(node);
  return extentOf(definition).parts <= maxDefinitionParts ? definition : undefined;
}

/** What the name stands for, if it has a definition and no enclosing loop hides it or a name in it. */
export function writtenOut(
  { name, span }: Pick<Extract<Node, { kind: 'variable' }>, 'name' | 'span'>,
  { definitions }: Environment,
  loops: readonly string[],
): Node | undefined {
  const definition = definitions?.get(name);
  return definition && isInView(name, definition, loops) ? placedAt(span, definition) : undefined;
}

/** The text with each variable that is joined from parts replaced by those parts. */
export function withJoinsWrittenOut(node: Node, environment: Environment, loops: readonly string[]): Node {
  if (node.kind === 'call' && node.name === '+')
    return mapChildren(node, (part) => withJoinsWrittenOut(part, environment, loops));
  return (node.kind === 'variable' && isJoined(node.type) && writtenOut(node, environment, loops)) || node;
}

/** For what runs after a write: a definition that reads a record may by then give another value. */
export function withSteadyDefinitions(environment: Environment): Environment {
  const readsRecord = (node: Node): boolean =>
    node.kind === 'lookup' || (node.kind === 'select' && node.target.type.kind === 'record');
  const steady = [...(environment.definitions ?? [])].filter(([, node]) => !nodesIn(node).some(readsRecord));
  return { ...environment, definitions: new Map(steady) };
}

function isInView(name: string, definition: Node | undefined, loops: readonly string[]): boolean {
  return (
    definition !== undefined && ![name, ...freeVariables(definition)].some((each) => loops.includes(each))
  );
}
