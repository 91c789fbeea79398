/**
 * A rule may test a sensitive value, and a replay tells each verdict, unlogged and as often as it is asked. So a
 * draft with the check `pin < '5000'` would read out a value that its author may not see. This finds such drafts.
 * It goes by names alone, whatever they belong to, so it errs towards finding one.
 */
import type { Contract } from '../contract/contract.js';
import { renamingBetween } from '../contract/evolution/renaming-between.js';
import type { Expression } from '../expression/expression.js';
import type { Node } from '../expression/node.js';
import { childrenOf } from '../expression/walk.js';
import { isExpression, outline } from './outline.js';

/** An expression, or the declaration of a field. */
interface Piece {
  readonly text: string;
  /** The fields, `let` values and loop items that it gives a value to. */
  readonly defines: readonly string[];
  readonly reads: readonly string[];
  /** It tests the value that it defines, as a type does, and gives it none. */
  readonly isTest?: true;
}

/** Stands for all of a record, an input or a fact, where that is used as one value. */
const everything = '*';

/** Whether the draft could tell anything about a sensitive value that the active contract's verdicts do not. */
export function testsSensitiveAnew(active: Contract, draft: Contract): boolean {
  const names = [...declarationsOf(active)]
    .filter(({ field }) => field.sensitive)
    .map(({ field }) => field.name);
  if (names.length === 0) return false;
  const known = new Set(piecesOf(active).map(({ text }) => text));
  // An action is sent the past proposals of the one that it is renamed from, so its rules are compared with that one's.
  const formerNames = new Map(renamingBetween(active, draft).actions.map(({ from, to }) => [to, from]));
  return involving(piecesOf(draft, formerNames), names).some(({ text }) => !known.has(text));
}

/** The pieces that a sensitive value reaches, and those that define what it is compared with. */
function involving(pieces: readonly Piece[], names: readonly string[]): Piece[] {
  const tainted = new Set([everything, ...names]);
  const operands = new Set<string>();
  const found = new Set<Piece>();
  for (let before = -1; before < found.size + tainted.size + operands.size;) {
    before = found.size + tainted.size + operands.size;
    for (const piece of pieces) {
      const { defines, reads, isTest } = piece;
      const isReached = reads.some((name) => tainted.has(name));
      if (!isReached && !defines.some((name) => tainted.has(name) || (!isTest && operands.has(name))))
        continue;
      found.add(piece);
      if (isReached && !isTest) for (const name of defines) tainted.add(name);
      for (const name of reads) operands.add(name);
    }
  }
  return [...found];
}

interface Declared {
  readonly name: string;
  readonly sensitive?: true;
  readonly renamedFrom?: readonly string[];
  readonly defaultValue?: unknown;
}

function* declarationsOf({
  entities,
  actions,
  operations,
}: Contract): Generator<{ owner: string; field: Declared }> {
  const inputs = [...actions.values()].flatMap((action) => (action.kind === 'named' ? action.input : []));
  for (const { name, fields } of [...entities.values(), ...inputs])
    for (const field of fields.values()) yield { owner: name, field };
  for (const { name, input, output } of operations.values())
    for (const field of [...input.fields.values(), ...output.fields.values()]) yield { owner: name, field };
}

function piecesOf(contract: Contract, formerNames?: ReadonlyMap<string, string>): Piece[] {
  const formerName = (name: string): string => formerNames?.get(name) ?? name;
  const pieces: Piece[] = [];
  for (const { owner, field } of declarationsOf(contract)) {
    const { name, renamedFrom, defaultValue } = field;
    const reads = renamedFrom ?? [];
    pieces.push({ text: outline([formerName(owner), field]), defines: [name], reads: [], isTest: true });
    pieces.push({
      text: outline([formerName(owner), name, renamedFrom, defaultValue]),
      defines: [name],
      reads,
    });
  }
  const named = [...contract.actions.values()].filter((action) => action.kind === 'named');
  const wholes = new Set([
    'record',
    'old',
    'input',
    ...named.flatMap(({ facts }) => facts.map(({ name }) => name)),
  ]);
  const visit = (part: unknown, path: readonly string[], defines: readonly string[]): void => {
    if (isExpression(part)) pieces.push(pieceOf(part, path, defines, wholes));
    else if (part instanceof Map)
      for (const [key, each] of part as Map<string, unknown>)
        visit(each, [...path, key], path.length > 1 ? [key] : []);
    else if (Array.isArray(part)) for (const each of part) visit(each, path, defines);
    else if (typeof part === 'object' && part !== null) {
      const { as: item } = part as { as?: string };
      for (const [key, each] of Object.entries(part))
        if (key !== 'operation' && key !== 'shape')
          visit(each, [...path, key], item === undefined ? defines : [item]);
    }
  };
  visit(contract.entities, ['entities'], []);
  for (const action of named) visit(action, ['actions', formerName(action.name)], []);
  visit(contract.roles, ['roles'], []);
  visit(contract.limits, ['limits'], []);
  return pieces;
}

function pieceOf(
  { canonical, node }: Expression,
  path: readonly string[],
  defines: readonly string[],
  wholes: ReadonlySet<string>,
): Piece {
  const isAssert = path.at(-1) === 'assert';
  const namesIn = (each: Node, isSelected: boolean): string[] => {
    if (each.kind === 'select') return [each.member, ...namesIn(each.target, true)];
    if (each.kind !== 'variable') return childrenOf(each).flatMap((child) => namesIn(child, false));
    if (isAssert && each.name === 'value') return [each.name, ...defines];
    return wholes.has(each.name) && !isSelected ? [each.name, everything] : [each.name];
  };
  return {
    text: outline([path, canonical]),
    defines,
    reads: namesIn(node, false),
    ...(isAssert && { isTest: true }),
  };
}
