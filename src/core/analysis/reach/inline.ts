import { createHash } from 'node:crypto';
import { canonicalText } from '../../expression/canonical.js';
import type { Node } from '../../expression/node.js';
import { integerType, type Type } from '../../expression/type.js';
import { childrenOf, mapChildren } from '../../expression/walk.js';
import type { Repetition } from '../../contract/connector.js';
import { approvedVariable, type NamedAction } from '../../contract/contract.js';

/** Lets can double at each step. A larger one stays a name of which nothing is known. */
const maxLetNodes = 2000;

/** The index of an item that stands for every item of its list. */
export const everyItem = '[]';

/** No contract can spell a name that starts with this. */
export const unknownMark = '?';

type Meaning = (name: string, use: Node) => Node | undefined;

/** Rewrites an action's expressions over its inputs alone, as they are when no person is involved. */
export class Inliner {
  readonly #lets = new Map<string, Node>();

  constructor(private readonly action: NamedAction) {}

  inRule(node: Node): Node {
    return replaced(node, (name) => this.#let(name));
  }

  /** The item of a `for_each` gets `index`. */
  inEffect(node: Node, { forEach }: Repetition, index = everyItem): Node {
    const outside: Meaning = (name, use) => {
      if (name === approvedVariable) return { ...use, kind: 'literal', value: false };
      const maker = this.action.effects.findIndex(({ named }) => named === name);
      return maker < 0 ? this.#let(name) : { ...use, kind: 'variable', name: unknownMark + String(maker) };
    };
    return replaced(node, (name, use) =>
      name === forEach?.as
        ? itemOf(replaced(forEach.list.node, outside), use.type, index)
        : outside(name, use),
    );
  }

  #let(name: string): Node | undefined {
    const written = this.action.lets.get(name);
    if (!written) return undefined;
    let node = this.#lets.get(name);
    if (node) return node;
    node = this.inRule(written.node);
    if (sizeOf(node) > maxLetNodes) {
      const digest = createHash('sha256').update(canonicalText(node)).digest('hex');
      node = { kind: 'variable', name: unknownMark + digest, type: node.type, span: node.span };
    }
    this.#lets.set(name, node);
    return node;
  }
}

export function itemOf(list: Node, type: Type, index = everyItem): Node {
  const { span } = list;
  return {
    kind: 'index',
    target: list,
    key: { kind: 'variable', name: index, type: integerType, span },
    type,
    span,
  };
}

/** What a macro over a list says of every item. */
export function bodyForEveryItem({ target, variable, body }: Extract<Node, { kind: 'comprehension' }>): Node {
  return replaced(body, (name, use) => (name === variable ? itemOf(target, use.type) : undefined));
}

function replaced(node: Node, meaning: Meaning): Node {
  const within = (part: Node): Node => replaced(part, meaning);
  switch (node.kind) {
    case 'variable':
      return meaning(node.name, node) ?? node;
    case 'call':
      return folded({ ...node, args: node.args.map(within) });
    case 'comprehension': {
      // Renamed, so that it captures no name in what is put in its body.
      const variable = `#${node.variable}`;
      const body = replaced(node.body, (name, use) =>
        name === node.variable ? { ...use, kind: 'variable', name: variable } : meaning(name, use),
      );
      return { ...node, target: within(node.target), variable, body };
    }
    default:
      return mapChildren(node, within);
  }
}

function folded(call: Extract<Node, { kind: 'call' }>): Node {
  const [test, then, otherwise] = call.args;
  if (test?.kind !== 'literal') return call;
  if (call.name === '?:') return (test.value === true ? then : otherwise) ?? call;
  return call.name === '&&' && test.value === false ? test : call;
}

function sizeOf(node: Node): number {
  return childrenOf(node).reduce((size, child) => size + sizeOf(child), 1);
}
