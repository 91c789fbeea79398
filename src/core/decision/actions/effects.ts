import { clearedMember } from '../../contract/connector.js';
import { judgedUpdatesOf, type JudgedUpdate } from '../../analysis/reach/judged-records.js';
import { maxCallsPerAction, maxWritesPerAction } from '../../contract/bounds.js';
import type { CallEffect, Repetition } from '../../contract/connector.js';
import { approvedVariable, type NamedAction } from '../../contract/contract.js';
import type { Context } from '../../expression/expression.js';
import { isList, type Value } from '../../values/value.js';
import { argumentsFor, evaluateAssignments } from './assignments.js';
import { Candidate } from '../stages/candidate.js';
import type { Draft, Step } from '../draft.js';
import { originsOfArguments } from '../origins/mark-origins.js';
import { originOf, type Sources } from '../origins/origin-flow.js';
import { remove, save } from './write.js';
import { newIdFor } from './new-id.js';
import { itemOfLoop } from '../answers/messages.js';

const unevaluable = 'it could not be evaluated';
const namedTwice = 'the same record is named twice';

/**
 * Adds the action's writes and calls to the draft. One denial discards them all.
 *
 * Once something is missing, a denial may rest on it and does not count. The remaining effects then
 * still run, so that all that they lack is asked for in the same round.
 */
export function runEffects(
  draft: Draft,
  action: NamedAction,
  before: Sources,
  { approved, cleared }: { approved: boolean; cleared: readonly string[] },
): void {
  const locals = new Map<string, Value>([[approvedVariable, approved]]);
  const context = draft.context((name) => locals.get(name) ?? before.context.variable(name));
  const goesOn = (): boolean => !draft.findings.deniesBeforeLimit;
  const judged = judgedUpdatesOf(action);
  /** By record and field: what the action first called the record. Each item of a loop is a name of its own. */
  const names = judged.size > 0 ? new Map<string, string | symbol>() : undefined;
  const isNamedTwice = (effect: Step['effect']): boolean =>
    judged.get(effect)?.some(wasNamedOtherwise) === true;
  const wasNamedOtherwise = (update: JudgedUpdate): boolean => {
    if (!names) return false;
    const id = update.target.evaluate(context);
    const name = update.name ?? Symbol();
    return update.fields.some((field) => {
      const key = JSON.stringify([update.entity, id, field]);
      if (!names.has(key)) names.set(key, name);
      return id !== undefined && names.get(key) !== name;
    });
  };

  const repeat = (effect: Step['effect'], subject: string, run: () => string | undefined): void => {
    const { forEach, when } = effect;
    const items = forEach ? forEach.list.evaluate(context) : [true];
    let runs = 0;
    let index = -1;
    if (forEach && isList(items))
      draft.findings.nameItem = () => itemOfLoop(draft, { effect, locals }, index);
    for (const item of !goesOn() ? [] : isList(items) ? items : [undefined]) {
      index += 1;
      if (forEach && item !== undefined) locals.set(forEach.as, item);
      const applies = item === undefined ? undefined : when ? when.evaluate(context) : true;
      // The first copy's write may be why a second copy's `when` is false, after an earlier loop has paid for both.
      const isRepeated = (applies === true || (applies === false && !!forEach)) && isNamedTwice(effect);
      if (applies === false && !isRepeated) continue;
      if (applies) draft.steps.push({ effect, locals: new Map(locals) });
      const fault = isRepeated ? namedTwice : applies === undefined ? unevaluable : run();
      if (fault && !draft.isIncomplete) {
        const message = `The effect that ${subject} failed: ${fault}.`;
        draft.findings.deny('check', { rule: 'effect', field: null, message, owner: action.input.name });
      }
      if (!goesOn() || (applies && ++runs > maxWritesPerAction)) break;
    }
    draft.findings.nameItem = undefined;
    if (forEach) locals.delete(forEach.as);
  };

  const sourcesOf = ({ forEach }: Repetition): Sources => {
    const outer = { ...before, context };
    // Taken before the loop, whose writes may change the records that its list was read from.
    const ofItems = forEach && goesOn() ? originOf(forEach.list.node, outer) : undefined;
    const origin: Sources['origin'] = (name, member) =>
      name === forEach?.as ? ofItems : before.origin(name, member);
    return { ...outer, origin };
  };

  for (const effect of action.effects) {
    const cause = { action, effect, sources: sourcesOf(effect) };
    repeat(effect, `${effect.operation}s a ${effect.entity}`, () => write(draft, cause, context, locals));
  }
  for (const effect of action.calls) {
    const sources = sourcesOf(effect);
    repeat(effect, `calls ${effect.operation.name}`, () => call(draft, effect, sources, cleared));
  }
  draft.finishedWrites = 0;
}

/** Returns what kept it from being tried. */
function write(
  draft: Draft,
  cause: NonNullable<Candidate['cause']>,
  context: Context,
  locals: Map<string, Value>,
): string | undefined {
  const { operation, target, set, unset, named } = cause.effect;
  const entity = draft.contract.entities.get(cause.effect.entity);
  const chosenId = target?.evaluate(context) as string | undefined;
  const input = evaluateAssignments(set, context);
  const old = operation === 'create' ? undefined : draft.record(cause.effect.entity, chosenId ?? '');
  if (!entity || !input || (target && chosenId === undefined) || old === null) return unevaluable;
  if (old && draft.isBeyondPins(old.entity, old.id)) return 'the conversation is pinned to other records';
  if (draft.writes.length >= maxWritesPerAction)
    return `one action makes at most ${maxWritesPerAction} writes`;

  const id = chosenId ?? newIdFor(draft, entity);
  const candidate = new Candidate(draft, entity, id, old, cause);
  if (operation === 'delete') remove(candidate);
  else save(candidate, { action: '', id: chosenId, input, unset, dryRun: false });
  if (!draft.isIncomplete) draft.findings.addAll(candidate.findings);
  if (named) locals.set(named, id);
  draft.finishedWrites = draft.writes.length;
  return undefined;
}

function call(
  draft: Draft,
  effect: CallEffect,
  sources: Sources,
  cleared: readonly string[],
): string | undefined {
  const { operation, args: assignments } = effect;
  if (draft.calls.length >= maxCallsPerAction) return `one action makes at most ${maxCallsPerAction} calls`;
  const prepared = argumentsFor(operation, assignments, sources.context);
  if ('fault' in prepared) return prepared.fault;
  const args =
    effect.forwarded && cleared.length > 0 ? { ...prepared.args, [clearedMember]: cleared } : prepared.args;
  const untrusted = originsOfArguments(effect, args, sources);
  draft.calls.push({ id: draft.newRecordId(), operation: operation.name, args, untrusted });
  return undefined;
}
