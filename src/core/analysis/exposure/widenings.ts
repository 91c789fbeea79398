import type { Contract, Entity, Role } from '../../contract/contract.js';
import { renamingBetween } from '../../contract/evolution/renaming-between.js';
import { listRenames } from '../../contract/evolution/renaming.js';
import { carryBetween } from '../../contract/ledger/carry.js';
import type { Restart } from '../../contract/ledger/restart.js';
import { listed, quoted } from '../../contract/wording.js';
import { reachOf, type Reach } from '../reach/reach.js';
import { isAtMost, isZero, zero } from '../reach/bound.js';
import { callEntity } from '../reach/action-paths.js';
import { changedRules, type RuleChange, type Verdict } from './changed-rules.js';
import { controls, describeControl } from './control.js';
import { figureOf, type Figure } from './describe.js';
import { exposureOf } from './exposure.js';
import { implies } from './implies.js';
import { leavesOf, labelOf } from '../reach/leaves.js';
import { loosenedAction } from './loosened-action.js';
import { unfenced } from './loosened-connector.js';
import { fitsWithin, loosenedLimit, loosenedRules, loosenedTransitions } from './loosened-rules.js';
import { mostIn, type Measure } from './measure.js';
import { takesInput } from '../reach/write-path.js';
import type { ActionExposure, InputExposure } from './exposure-report.js';
import { loosenedWaivers } from './loosened-waivers.js';

export interface Widening {
  /** A role, action, grant, entity, field, limit or claim. */
  readonly subject: string;
  readonly verdict: Exclude<Verdict, 'tightens'>;
  readonly message: string;
}

/**
 * Everything that an agent may be able to do under `next` and not under `old`. `restarts` is the
 * history that would be lost, for a caller that knows more of it than the two contracts show.
 */
export function wideningsOf(
  old: Contract,
  next: Contract,
  restarts: readonly Restart[] = carryBetween(old, next).losses,
): Widening[] {
  const [before, after] = [exposureOf(old), exposureOf(next)];
  const reach = reachOf(next);
  const found = reach.roles.flatMap((role) => [...widerGrants(old.roles.get(role.name), role, reach)]);

  for (const { name, kind } of next.roles.values()) {
    if (kind === 'agent' || old.roles.get(name)?.kind !== 'agent') continue;
    found.push(
      mayWiden(name, `It is now a ${kind} role: a token that holds it may escape the rules for agents.`),
    );
  }
  const renames = listRenames(renamingBetween(old, next));
  // What follows compares by name. A new name shows as something new, but one that passes on would not show at all.
  for (const { from, to } of renames) {
    if (renames.some((each) => each.from === to || each.to === from))
      found.push(mayWiden(to, `It was ${from}, so the rules under its name now bear on other values.`));
  }
  for (const action of after.actions) {
    const earlier = before.actions.find((each) => each.action === action.action);
    if (earlier) found.push(...[...widerAction(earlier, action)].map((text) => widens(action.action, text)));
    const [was, is] = [old.actions.get(action.action), next.actions.get(action.action)];
    if (!earlier || was?.kind !== 'named' || is?.kind !== 'named') continue;
    found.push(
      ...looser(is.name, changedRules(callEntity(was), callEntity(is), ['create'], [old, next])),
      ...[...new Set(loosenedAction(was, is))].map((text) => mayWiden(is.name, text)),
      ...unsealed(was.input, is.input),
    );
  }
  for (const { target, reason } of after.agent_writable) {
    if (before.agent_writable.some((each) => each.target === target)) continue;
    found.push(widens(target, `It is now agent_writable: ${reason}`));
  }
  for (const entity of next.entities.values()) {
    const earlier = old.entities.get(renames.find(({ to }) => to === entity.name)?.from ?? entity.name);
    const operations = reach.paths.filter((path) => path.entity === entity).map((path) => path.operation);
    if (!earlier) continue;
    found.push(...looser(entity.name, changedRules(earlier, entity, operations, [old, next])));
    found.push(...[...loosenedRules(earlier, entity, operations)].map((text) => mayWiden(entity.name, text)));
    found.push(...unsealed(earlier, entity), ...remapped(earlier, entity));
    found.push(...[...loosenedWaivers(earlier, entity, reach)].map(([target, text]) => widens(target, text)));
    const movers = operations.length > 0 ? reach.roles.map(({ name }) => name) : [];
    for (const field of movers.length > 0 ? entity.fields.values() : []) {
      const texts = loosenedTransitions(earlier.fields.get(field.name) ?? field, field, movers);
      found.push(...[...texts].map((text) => mayWiden(entity.name, text)));
    }
    if (!after.reads.some((read) => read.entity === entity.name)) continue;
    const added = shownBy(entity).filter((name) => !shownBy(earlier).includes(name));
    if (added.length > 0) found.push(widens(`${entity.name}.read`, `It now also shows ${listed(added)}.`));
  }
  for (const limit of old.limits) {
    const reason = loosenedLimit(limit, reach);
    if (reason === undefined) continue;
    const heir = next.limits.find(({ name }) => name === limit.name);
    const isLooser = (heir ? [heir] : next.limits).every(
      (each) => loosenedLimit(each, reachOf(old)) === undefined,
    );
    found.push((isLooser ? widens : mayWiden)(limit.name, reason));
  }
  for (const { name, path, shape } of next.claims.values()) {
    const earlier = old.claims.get(name);
    if (!earlier || (earlier.path === path && fitsWithin(shape, earlier.shape))) continue;
    found.push(mayWiden(`actor.${name}`, 'The claim has another source, or accepts values that it did not.'));
  }
  return [...found, ...restarts.map(({ name, reason }) => widens(name, `It starts afresh. ${reason}`))];
}

function shownBy({ fields }: Entity): string[] {
  return [...fields.values()]
    .filter(({ sensitive }) => !sensitive)
    .flatMap(leavesOf)
    .map(labelOf);
}

/** The same names then stand for other data, which the contracts alone cannot compare. */
function remapped(old: Entity, next: Entity): Widening[] {
  if (JSON.stringify([old.table, old.key]) !== JSON.stringify([next.table, next.key]))
    return [mayWiden(next.name, 'Its `table` or `key` has changed, so it may have other records.')];
  return [...next.fields.values()]
    .filter(
      ({ name, columns }) =>
        old.fields.has(name) && old.fields.get(name)?.columns?.join() !== columns?.join(),
    )
    .map(({ name }) =>
      mayWiden(`${next.name}.${name}`, 'It is now another column, which rules read and grants reach.'),
    );
}

function unsealed(old: Entity, next: Entity): Widening[] {
  const shown = [...next.fields.values()]
    .filter(({ name, sensitive }) => !sensitive && old.fields.get(name)?.sensitive)
    .map(({ name }) =>
      widens(`${next.name}.${name}`, 'It is no longer sensitive: it can be shown and logged.'),
    );
  const trusted = unfenced(old.fields, next.fields).map((name) =>
    mayWiden(`${next.name}.${name}`, 'It is no longer untrusted: a model may be shown it with no fence.'),
  );
  return [...shown, ...trusted];
}

function* widerGrants(old: Role | undefined, role: Role, reach: Reach): Generator<Widening> {
  const holder = `The agent role ${quoted(role.name)}`;
  for (const [name, grant] of role.grants) {
    const earlier = old?.kind === 'agent' ? old.grants.get(name) : undefined;
    if (!earlier) {
      yield widens(name, `${holder} gains this grant.`);
      continue;
    }
    if (!implies(grant.when?.node, earlier.when?.node)) {
      const was = `It was: ${earlier.when?.source.trim() ?? ''}`;
      const changed = implies(earlier.when?.node, grant.when?.node) ? widens : mayWiden;
      yield grant.when
        ? changed(name, `${holder} now has the condition: ${grant.when.source.trim()}. ${was}`)
        : widens(name, `${holder} no longer has a condition. ${was}`);
    }
    const action = reach.contract.actions.get(name);
    if (action?.kind !== 'record') continue;
    const { entity, operation } = action;
    const added = [...entity.fields.values()].filter(
      (field) => takesInput({ operation, grant }, field) && earlier.fields?.has(field.name) === false,
    );
    if (added.length > 0)
      yield widens(name, `${holder} may now set ${listed(added.map((field) => field.name))}.`);
    const read = `${entity.name}.read`;
    const scope = role.grants.has(read) ? undefined : old?.grants.get(read);
    if (operation !== 'create' && scope && !implies(grant.when?.node, scope.when?.node)) {
      yield mayWiden(name, `${holder} has lost ${quoted(read)}, whose condition also confined this grant.`);
    }
  }
}

function* widerAction(old: ActionExposure, next: ActionExposure): Generator<string> {
  if (next.needs_person) return;
  const withParts = ({ inputs }: ActionExposure): InputExposure[] =>
    inputs.flatMap((input) => [input, ...(input.parts ?? [])]);
  for (const input of withParts(next)) {
    const { name, control, or = [] } = input;
    const earlier = withParts(old).find((each) => each.name === name);
    if (earlier === undefined) {
      if (control !== 'bound') yield `${quoted(name)} is a new input, and is ${describeControl(input)}.`;
    } else if (
      controls.indexOf(control) > controls.indexOf(earlier.control) ||
      (control === earlier.control && or.some((way) => !earlier.or?.includes(way)))
    ) {
      yield `${quoted(name)} was ${describeControl(earlier)}, and is now ${describeControl(input)}.`;
    }
  }
  if (old.needs_person) {
    yield 'It no longer always needs a person.';
    return;
  }
  if (old.calls && next.calls) yield* higherFigures('Calls', old.calls, next.calls);
  for (const { operation, times } of next.sends ?? []) {
    const earlier = old.sends?.find((each) => each.operation === operation);
    const label = `Calls to ${quoted(operation)}`;
    if (earlier) yield* higherFigures(label, earlier.times, times);
    else yield* higher(`${label} per call`, figureOf(zero), times.per_call);
  }
  yield* higherFigures('Writes', old.writes, next.writes);
  for (const amount of next.amounts) {
    const earlier = old.amounts.find(({ field, kind }) => field === amount.field && kind === amount.kind);
    const label = `${amount.kind === 'decrease' ? 'The decrease of ' : ''}${quoted(amount.field)}`;
    if (earlier) yield* higherFigures(label, earlier, amount);
    else yield* higher(`${label} per call`, figureOf(zero), amount.per_call);
  }
}

function* higherFigures(label: string, old: Measure, next: Measure): Generator<string> {
  if (isZero(next.in_total.bound)) return;
  yield* higher(`${label} per call`, old.per_call, next.per_call);
  for (const earlier of old.per_anchor) {
    const now = next.per_anchor.find(({ anchor }) => anchor === earlier.anchor) ?? next.in_total;
    yield* higher(`${label} per ${earlier.anchor}`, earlier, now);
  }
  for (const earlier of old.per_window) {
    const windows = next.per_window.map(({ window_ms: windowMs, bound }) => ({ windowMs, bound }));
    yield* higher(`${label} per ${earlier.window}`, earlier, figureOf(mostIn(earlier.window_ms, windows)));
  }
  yield* higher(`${label} in total`, old.in_total, next.in_total);
}

function* higher(label: string, old: Figure, next: Figure): Generator<string> {
  if (!isAtMost(next.bound, old.bound)) yield `${label}: was ${old.text}, now ${next.text}.`;
}

function looser(subject: string, changes: Iterable<RuleChange>): Widening[] {
  return [...changes].flatMap(({ verdict, message }) =>
    verdict === 'tightens' ? [] : { subject, verdict, message },
  );
}

function widens(subject: string, message: string): Widening {
  return { subject, verdict: 'widens', message };
}

function mayWiden(subject: string, message: string): Widening {
  return { subject, verdict: 'may_widen', message };
}
