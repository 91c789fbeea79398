import { origins, type Sought } from '../../provenance/provenance.js';
import type { Node } from '../node.js';
import type { Type } from '../type.js';
import { scanCost, type Builtin, type Parameter } from './builtin.js';

export const originName = 'origin';

const originType: Type = {
  kind: 'string',
  maxLength: Math.max(...origins.map(({ length }) => length)),
  values: origins,
};

function originOf(parameter: Parameter, type: Sought['type']): Builtin {
  return {
    name: originName,
    parameters: [parameter],
    result: originType,
    usage:
      "`origin` takes one string, reference, number or date. For a list, write `items.all(item, origin(item) == 'user')`.",
    cost: scanCost,
    implementation: (args, compile) => {
      const [operand] = args.map(compile);
      return (context) => {
        const value = operand?.(context);
        return typeof value === 'string' ? context.originOf?.({ type, value }) : undefined;
      };
    },
  };
}

export const originOverloads: readonly Builtin[] = [
  originOf('string', 'text'),
  originOf('record', 'text'),
  originOf('number', 'number'),
  originOf('date', 'date'),
];

/** Such a call is no constant even if its argument is one, since it reads the conversation. */
export function isOriginCall(node: Node): boolean {
  return node.kind === 'call' && node.name === originName;
}
