import { Inliner } from '../../../core/analysis/reach/inline.js';
import { asCreate } from '../../../core/analysis/reach/action-paths.js';
import type { Contract, NamedAction, Part } from '../../../core/contract/contract.js';
import { holdsMoney } from '../../../core/decision/calls/call-amounts.js';
import { nodesIn } from '../../../core/expression/walk.js';

/** An argument of a call that holds money, and that no input already accounts for. */
export interface CallAmount {
  readonly part: Part;
  /** The entities and the inputs that it is worked out from. */
  readonly entities: readonly string[];
  readonly inputs: readonly string[];
}

export function callAmountsOf(
  { operations }: Contract,
  action: NamedAction,
  operation: string,
): CallAmount[] {
  const called = operations.get(operation);
  if (!called || called.readOnly) return [];
  const inliner = new Inliner(action);
  const effects = action.calls.filter((each) => each.operation.name === operation);
  return [...called.input.fields.values()].flatMap((part) => {
    if (!holdsMoney(part.shape)) return [];
    const roots = effects.flatMap((effect) => {
      const node = effect.args.get(part.name)?.value.node;
      return node ? [inliner.inEffect(node, asCreate(effect))] : [];
    });
    const fieldOf = (name: string): ReturnType<typeof action.input.fields.get> =>
      action.input.fields.get(name);
    const isInput = roots.every((root) => {
      const field = root.kind === 'variable' ? fieldOf(root.name) : undefined;
      return field !== undefined && !field.bind && holdsMoney(field.shape);
    });
    if (isInput) return [];
    const named = roots.flatMap((root) => nodesIn(root));
    const fields = named.flatMap((node) => (node.kind === 'variable' ? (fieldOf(node.name) ?? []) : []));
    const nodes = [
      ...named,
      ...fields.flatMap(({ bind }) => (bind ? nodesIn(inliner.inRule(bind.node)) : [])),
    ];
    const entities = nodes.flatMap(({ type }) => (type.kind === 'record' ? type.entity : []));
    const inputs = nodes.flatMap((node) => (node.kind === 'variable' && fieldOf(node.name) ? node.name : []));
    return [{ part, entities, inputs }];
  });
}
