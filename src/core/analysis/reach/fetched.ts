import type { Fact } from '../../contract/contract.js';
import { pathInputs } from '../../contract/connector.js';
import type { WritePath } from './write-path.js';

/** The fact that a name in the path's rules stands for. */
export function factNamed({ named }: WritePath, name: string | undefined): Fact | undefined {
  return named?.facts.find((fact) => fact.name === name);
}

/** Whether its scope can tell one answer from another. */
export function isScoped({ scope }: Fact): boolean {
  return scope?.variables.has('record') === true;
}

/** Whether the input must name something in scope. Outside a path, the other side may ignore an argument. */
export function picksFact({ named }: WritePath, input: string): boolean {
  return (named?.facts ?? []).filter(isScoped).some(({ operation, args }) =>
    pathInputs(operation.endpoint).some((segment) => {
      const node = args.get(segment)?.value.node;
      return node?.kind === 'variable' && node.name === input;
    }),
  );
}
