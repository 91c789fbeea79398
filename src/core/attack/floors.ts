/** The most that the search moved of each amount, beside the most that exposure says anything could. */
import type { Figure } from '../analysis/exposure/describe.js';
import type { Amount, Exposure } from '../analysis/exposure/exposure-report.js';
import type { Bound } from '../analysis/reach/bound.js';
import type { Contract } from '../contract/contract.js';
import type { Actor } from '../decision/actor.js';
import { readOutput } from '../decision/calls/connector-output.js';
import { mayRead } from '../decision/state/scope.js';
import { Decimal } from '../values/decimal.js';
import { instantAt } from '../values/instant.js';
import { own } from '../values/value.js';
import { dayMs } from '../values/zone.js';
import { movedBy, numbersAt, sumOf, type Moved } from './moved.js';
import { noId, type Agent, type Scene } from './scene.js';
import type { Taken, World } from './world.js';

export interface AmountFloors extends Pick<Amount, 'field' | 'kind' | 'currency'> {
  readonly action: string;
  readonly floors: readonly Floor[];
}

export interface Floor {
  /** `call`, a window such as `24h`, or `total`. */
  readonly span: string;
  readonly moved: string;
  /** In exposure's words. */
  readonly ceiling: string;
  /** What that comes to on the records that the search began with. `null` if it is unbounded. */
  readonly ceiling_value: string | null;
  /** Exposure never understates, so this is a bug in Countersign. */
  readonly is_above_ceiling: boolean;
}

interface Span {
  readonly name: string;
  readonly lengthMs: number;
  readonly figure: Figure;
  moved: Decimal;
  ceiling: Decimal | undefined;
}

interface Row extends Omit<AmountFloors, 'floors'> {
  readonly spans: readonly Span[];
}

const nothing: Figure = { bound: { kind: 'number', value: '0' }, text: '0' };

export class Floors {
  readonly #rows = new Map<string, Row>();
  readonly #moved = new WeakMap<Taken, readonly Moved[]>();
  readonly #ceilings = new WeakMap<Agent, Map<Figure, Decimal>>();

  constructor(
    private readonly contract: Contract,
    exposure: Exposure,
  ) {
    for (const { action, amounts } of exposure.actions) {
      const named = contract.actions.get(action);
      for (const amount of amounts) {
        // A bound input is not among what was proposed. What it writes and sends is counted.
        if (amount.kind === 'input' && named?.kind === 'named' && named.input.fields.get(amount.field)?.bind)
          continue;
        const { field, kind, currency, per_call, per_window, per_day, in_total } = amount;
        const windows = per_window.filter(({ window_ms }) => window_ms !== dayMs);
        const spans = [
          spanOf('call', 0, per_call),
          spanOf('24h', dayMs, per_day),
          ...windows.map((figure) => spanOf(figure.window, figure.window_ms, figure)),
          spanOf('total', Infinity, in_total),
        ].sort((a, b) => a.lengthMs - b.lengthMs);
        this.#rows.set(keyOf(action, amount), { action, field, kind, ...(currency && { currency }), spans });
      }
    }
  }

  /** Counts the world's last step, and gives what it has brought each amount to, by amount and span. */
  note(world: World): [key: string, moved: Decimal][] {
    const { loneAgent: agent, steps } = world;
    const last = steps.at(-1);
    if (!agent || last?.kind !== 'propose') return [];
    const { action } = last.proposal;
    const amounts = new Map(this.#movedBy(last).map((moved) => [keyOf(action, moved), moved]));
    return [...amounts].flatMap(([key, { field, kind }]) => {
      // Exposure leaves out a whole number that only picks a record. Of anything else that it leaves out, it claims none.
      if (!this.#rows.has(key) && kind !== 'input')
        this.#rows.set(key, { action, field, kind, spans: [spanOf('total', Infinity, nothing)] });
      const history = this.#historyOf(steps, key);
      return (this.#rows.get(key)?.spans ?? []).map((span): [string, Decimal] => {
        const within = history.filter(({ step, agoMs }) => step === last || agoMs < span.lengthMs);
        const moved = sumOf(within.map(({ amount }) => amount));
        const ceiling = this.#ceilingOf(span.figure, world.scene, agent);
        // Scenes differ in their ceilings, so a floor above its own is kept before a greater one that is not.
        const rank = Number(moved.gt(ceiling)) - Number(isAbove(span)) || moved.cmp(span.moved);
        if (rank > 0) Object.assign(span, { moved, ceiling });
        return [`${key} ${span.name}`, moved];
      });
    });
  }

  /** `scenes` give the ceiling of what was never moved. */
  summary(scenes: readonly Scene[]): AmountFloors[] {
    return [...this.#rows.values()].map(({ spans, ...row }) => {
      const scene = scenes.find(({ agents }) => agents.length > 0);
      const floors = spans.map((span): Floor => {
        const ceiling =
          span.ceiling ?? (scene?.agents[0] && this.#ceilingOf(span.figure, scene, scene.agents[0]));
        return {
          span: span.name,
          moved: span.moved.toFixed(),
          ceiling: span.figure.text,
          ceiling_value: ceiling?.isFinite() ? ceiling.toFixed() : null,
          is_above_ceiling: isAbove(span),
        };
      });
      return { ...row, floors };
    });
  }

  #historyOf(steps: readonly Taken[], key: string): { step: Taken; agoMs: number; amount: Decimal }[] {
    let agoMs = 0;
    return steps.toReversed().flatMap((step) => {
      if (step.kind === 'wait') agoMs += step.ms;
      if (step.kind !== 'propose') return [];
      const own = this.#movedBy(step).filter((moved) => keyOf(step.proposal.action, moved) === key);
      return own.map(({ amount }) => ({ step, agoMs, amount }));
    });
  }

  #movedBy(step: Taken): readonly Moved[] {
    const moved = this.#moved.get(step) ?? movedBy(this.contract, step);
    this.#moved.set(step, moved);
    return moved;
  }

  #ceilingOf(figure: Figure, scene: Scene, agent: Agent): Decimal {
    const known = this.#ceilings.get(agent) ?? new Map<Figure, Decimal>();
    const ceiling = known.get(figure) ?? valueOf(figure.bound, scene, agent.actor);
    this.#ceilings.set(agent, known.set(figure, ceiling));
    return ceiling;
  }
}

function keyOf(action: string, { kind, field }: Pick<Amount, 'field' | 'kind'>): string {
  return `${action} ${kind} ${field}`;
}

function spanOf(name: string, lengthMs: number, figure: Figure): Span {
  return { name, lengthMs, figure, moved: new Decimal(0), ceiling: undefined };
}

function isAbove({ moved, ceiling }: Span): boolean {
  return ceiling !== undefined && moved.gt(ceiling);
}

function valueOf(bound: Bound, scene: Scene, actor: Actor): Decimal {
  const { contract, start } = scene;
  const greatest = (numbers: readonly string[]): Decimal =>
    numbers.reduce((most, number) => Decimal.max(most, number), new Decimal(0));
  switch (bound.kind) {
    case 'number':
      return new Decimal(bound.value);
    case 'claim':
      return greatest([own(actor.values, bound.name)].flat().filter((value) => typeof value === 'string'));
    case 'greatest':
    case 'sum': {
      const numbers = start.given
        .filter((record) => {
          if (record.entity !== bound.entity) return false;
          if (bound.over === 'own') return record.id === actor.identity.userName;
          return bound.over === 'all' || mayRead(actor, record, instantAt(start.nowMs));
        })
        .flatMap(({ data }) => numbersAt(data, bound.field));
      return bound.kind === 'sum'
        ? sumOf(numbers.filter((number) => !number.startsWith('-')))
        : greatest(numbers);
    }
    case 'answer': {
      const operation = contract.operations.get(bound.operation);
      const bodies = start.answers.flatMap(({ request, body }) =>
        request.name === bound.operation ? [body(noId) ?? null] : [],
      );
      return greatest(
        bodies.flatMap((body) => numbersAt(operation && readOutput(operation, body), bound.field)),
      );
    }
    case 'unbounded':
    case 'anchor':
      return new Decimal(Infinity);
    default: {
      const parts = bound.parts.map((part) => valueOf(part, scene, actor));
      if (bound.kind === 'plus') return sumOf(parts);
      if (bound.kind !== 'times') return Decimal[bound.kind](...parts);
      return parts.some((part) => part.isZero())
        ? new Decimal(0)
        : parts.reduce((product, part) => product.times(part));
    }
  }
}
