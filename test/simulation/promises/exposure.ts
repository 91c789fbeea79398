import type { Bound } from '../../../src/core/analysis/reach/bound.js';
import { promise, sum, type Stage } from './stage.js';

export const exposureSituations = ['per call', 'per anchor', 'per window'].map(
  (span) => `exposure's figure ${span} is reached`,
);

/** Compares what each agent did with no person, under each version, with that version's report. No window ends in a run. */
export function checkExposure(stage: Stage) {
  const used = new Map<string, number>();
  for (const { user, action, input, decision } of stage.unaided) {
    const report = stage.exposures.get(decision.contract).actions.find((each) => each.action === action);
    promise('nothing is written past exposure', report?.needs_person === false, { action, report });
    // If an action only calls and nothing came of it, its draws are given back. Limits still count it.
    const isGivenBack =
      decision.records.length === 0 && decision.calls?.every(({ id }) => !stage.provider.made.has(id));
    const measures = [
      { field: '(writes)', ...report.writes, amount: decision.records.length },
      ...(report.calls ? [{ field: '(calls)', ...report.calls, amount: 1 }] : []),
      ...report.amounts.map((each) => ({ ...each, amount: amountOf(each, action, input, decision) })),
    ];
    for (const { field, amount, per_call, per_anchor, per_window, in_total } of measures) {
      const anchorOf = (name: string) => input[name] ?? input[`${name}_id`];
      const spans = [
        { span: 'per call', scope: decision.id, figure: per_call },
        { span: 'in total', scope: '', figure: in_total },
        ...per_window.map((figure) => ({ span: 'per window', scope: figure.window, figure })),
        ...per_anchor.flatMap((figure) => {
          const scope = anchorOf(figure.anchor);
          return scope ? [{ span: 'per anchor', scope, figure }] : [];
        }),
      ];
      for (const { span, scope, figure } of spans) {
        if (isGivenBack && ['per anchor', 'in total'].includes(span)) continue;
        const key = [decision.contract, user, action, field, span, scope].join(' ');
        const total = (used.get(key) ?? 0) + amount;
        used.set(key, total);
        const most = valueOf(figure.bound, stage, user, scope);
        promise('nothing is written past exposure', total <= most, { key, total, most, text: figure.text });
        if (total > 0 && total === most && !field.startsWith('('))
          stage.saw(`exposure's figure ${span} is reached`);
      }
    }
  }
}

/** An answer shows the input and new records. It does not show how far an update moved a number, so that counts as 0. */
function amountOf({ field, kind }, action: string, input: object, { records }): number {
  if (kind === 'input') return Number(input[field] ?? 0);
  if (kind !== 'increase') return 0;
  const [name, entity = action.split('.')[0]] = field.split('.').reverse();
  const created = records.filter((record) => record.entity === entity && record.version === 1);
  return sum(created.map(({ data }) => data[name] ?? 0));
}

/** A formula over what the back office and the provider gave, whatever agents have made of it since. */
function valueOf(bound: Bound, stage: Stage, user: string, anchor: string): number {
  const { charges } = stage.provider;
  if (bound.kind === 'unbounded') return Infinity;
  if (bound.kind === 'number') return Number(bound.value);
  if (bound.kind === 'answer') return Math.max(...[...charges.values()].map(({ total }) => total));
  if (bound.kind === 'anchor')
    return Number(
      charges.get(anchor)?.total ?? stage.stock.get(`${bound.reference}/${anchor}`).data[bound.field],
    );
  if ('over' in bound) {
    const given = [...stage.stock.values()].filter(
      (each) => each.entity === bound.entity && (bound.over === 'all' || each.user === user),
    );
    const values = given.map(({ data }) => Number(data[bound.field]));
    return bound.kind === 'sum' ? sum(values) : Math.max(0, ...values);
  }
  if (!('parts' in bound)) throw new Error(`No generated contract has a bound of the kind ${bound.kind}.`);
  const parts = bound.parts.map((part) => valueOf(part, stage, user, anchor));
  if (bound.kind === 'plus') return sum(parts);
  return bound.kind === 'times' ? parts.reduce((a, b) => a * b) : Math[bound.kind](...parts);
}
