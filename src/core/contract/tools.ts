import { createHash } from 'node:crypto';
import type { Action, Contract, Entity, ToolSetting } from './contract.js';
import type { Query } from './query.js';

export const statusToolName = 'proposal_status';
export const maxToolNameCharacters = 64;
const suffixCharacters = 12;

export type ToolTarget =
  | { readonly kind: 'status' }
  | { readonly kind: 'action'; readonly action: Action }
  | { readonly kind: 'query'; readonly query: Query }
  | { readonly kind: 'get' | 'list'; readonly entity: Entity };

export type NamedTool = ToolTarget & Omit<ToolSetting, 'name'>;

const known = new WeakMap<Contract, ReadonlyMap<string, NamedTool>>();

/** Every tool of a contract by name. Names depend on no token, so one that is not granted is still recognised. */
export function toolTargets(contract: Contract): ReadonlyMap<string, NamedTool> {
  let targets = known.get(contract);
  if (!targets) {
    targets = new Map(
      [...generatedTools(contract)].map(([generated, target]) => {
        const { name = generated, ...shown } = contract.tools?.get(generated) ?? {};
        return [name, { ...target, ...shown }];
      }),
    );
    known.set(contract, targets);
  }
  return targets;
}

export function generatedTools({
  actions,
  entities,
  queries,
}: Omit<Contract, 'id' | 'files'>): Map<string, ToolTarget> {
  const targets = new Map<string, ToolTarget>([[statusToolName, { kind: 'status' }]]);
  function add(fullName: string, target: ToolTarget): void {
    const name = fullName.replace('.', '_');
    const isFree = name.length <= maxToolNameCharacters && !targets.has(name);
    targets.set(isFree ? name : withSuffix(name, fullName), target);
  }
  // A name that an author wrote goes before one that is derived.
  for (const query of queries.values()) add(query.name, { kind: 'query', query });
  for (const kind of ['named', 'record']) {
    for (const action of actions.values()) {
      if (action.kind === kind) add(action.name, { kind: 'action', action });
    }
  }
  for (const entity of entities.values()) {
    for (const kind of ['get', 'list'] as const) add(`${entity.name}.${kind}`, { kind, entity });
  }
  return targets;
}

/** No name in a contract has a hyphen, so this one cannot meet a plain one. */
function withSuffix(name: string, fullName: string): string {
  const suffix = createHash('sha256').update(fullName).digest('hex').slice(0, suffixCharacters);
  return `${name.slice(0, maxToolNameCharacters - suffixCharacters - 1)}-${suffix}`;
}
