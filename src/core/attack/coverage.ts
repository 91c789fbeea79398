import type { Contract } from '../contract/contract.js';
import type { Decision } from '../decision/decision.js';
import { compareText } from '../expression/compare.js';
import { fullNameOf, rulesOf } from '../testing/rule-names.js';

export interface Reached {
  /** The actions that were carried out, alone or once approved. */
  readonly actions: readonly string[];
  readonly rules: readonly string[];
  /** As in `order.status: cancelled`: the values of enums that were written. */
  readonly states: readonly string[];
}

export interface NeverReached {
  /** The actions of agent roles that were never carried out. `stopped_by` is empty if no actor holds the role. */
  readonly actions: readonly { readonly action: string; readonly stopped_by: readonly string[] }[];
  readonly rules: readonly string[];
  readonly states: readonly string[];
}

const maxReasons = 3;

/** What the decisions of a search came to. */
export class Coverage {
  /** Decisions and waits so far. */
  steps = 0;
  readonly #done = new Set<string>();
  readonly #states = new Set<string>();
  /** By action and then rule: how often it fired. */
  readonly #fired = new Map<string, Map<string, number>>();

  constructor(private readonly contract: Contract) {}

  note({ action, outcome, findings, writes }: Decision): void {
    if (action === null) return;
    const fired = this.#fired.get(action) ?? new Map<string, number>();
    this.#fired.set(action, fired);
    for (const rule of findings.map(fullNameOf)) fired.set(rule, (fired.get(rule) ?? 0) + 1);
    if (outcome !== 'allowed') return;
    this.#done.add(action);
    for (const { entity, operation, data, before } of writes) {
      for (const { name, shape } of this.contract.entities.get(entity)?.fields.values() ?? []) {
        const value = shape.type === 'enum' && operation !== 'delete' && data[name];
        if (typeof value === 'string' && value !== before?.[name])
          this.#states.add(`${entity}.${name}: ${value}`);
      }
    }
  }

  hasDone(action: string): boolean {
    return this.#done.has(action);
  }

  summary(): { reached: Reached; never: NeverReached } {
    const { roles, actions, entities } = this.contract;
    const agentRoles = [...roles.values()].filter(({ kind }) => kind === 'agent');
    const granted = [...actions.keys()].filter((name) => agentRoles.some(({ grants }) => grants.has(name)));
    const fired = new Set([...this.#fired.values()].flatMap((counts) => [...counts.keys()]));
    const rules = rulesOf(this.contract).filter((rule) => !rule.endsWith('.bind'));
    const states = [...entities.values()].flatMap(({ name: entity, fields }) =>
      [...fields.values()].flatMap(({ name, shape }) =>
        shape.type === 'enum' ? shape.values.map((value) => `${entity}.${name}: ${value}`) : [],
      ),
    );
    return {
      reached: {
        actions: granted.filter((name) => this.#done.has(name)),
        rules: rules.filter((rule) => fired.has(rule)),
        states: states.filter((state) => this.#states.has(state)),
      },
      never: {
        actions: granted
          .filter((name) => !this.#done.has(name))
          .map((action) => ({ action, stopped_by: this.#commonestRules(action) })),
        rules: rules.filter((rule) => !fired.has(rule)),
        states: states.filter((state) => !this.#states.has(state)),
      },
    };
  }

  #commonestRules(action: string): string[] {
    return [...(this.#fired.get(action) ?? [])]
      .sort(([a, first], [b, second]) => second - first || compareText(a, b))
      .slice(0, maxReasons)
      .map(([rule]) => rule);
  }
}
