import type { Action, Contract, Field } from '../../../core/contract/contract.js';
import { changeFrom, laterName, pastRenamings } from '../../../core/contract/evolution/renaming.js';
import { readValue } from '../../../core/contract/field-value.js';
import type { Actor } from '../../../core/decision/actor.js';
import type { Proposal } from '../../../core/decision/decision.js';
import { holdsText } from '../../../core/decision/origins/origins.js';
import { secretInputs } from '../../../core/decision/secret-inputs.js';
import { scopeOf } from '../../../core/decision/state/scope.js';
import { own, type Values } from '../../../core/values/value.js';
import { nameToday, type Entry } from '../../../store/activity/past-writes.js';

/** A kept input, as one viewer may see it. */
export interface ShownInput {
  /** As the contract of its time declared them. */
  readonly fields: ReadonlyMap<string, Field>;
  readonly values: Values;
  readonly unset: readonly string[];
  readonly withheld: readonly string[];
  /** The fields that hold free text. */
  readonly texts: readonly string[];
}

interface Sight {
  readonly viewer: Actor;
  readonly now: string;
  readonly today: Contract;
  /** Whether the viewer may read every record that it wrote. `undefined` if it wrote none. */
  readonly readsWrites: boolean | undefined;
}

/** An input ends up in records, so it is shown only to someone who may read those. A sensitive one never is. */
export function shownInput(
  then: Contract,
  { position }: Entry,
  proposal: Proposal,
  sight: Sight,
): ShownInput | undefined {
  const action = then.actions.get(proposal.action);
  if (!action) return undefined;
  const { viewer, now, today, readsWrites } = sight;
  const { fields } = action.kind === 'named' ? action.input : action.entity;
  const entities =
    action.kind === 'named' ? action.effects.map(({ entity }) => entity) : [action.entity.name];
  const mayRead =
    readsWrites ??
    entities.every(
      (entity) => scopeOf(viewer, nameToday(today, 'entities', entity, position) ?? '', now) === true,
    );
  const secret = secretInputs(then, action);
  const given = [...fields.values()].flatMap(({ name, shape }) => {
    const json = own(proposal.input, name) ?? undefined;
    const value = json === undefined ? undefined : readValue(shape, json);
    const isShown = mayRead && !secret.includes(name) && !isSecretToday(today, action, name, position);
    return value === undefined ? [] : [{ name, value, isShown, isText: holdsText(shape, value) }];
  });
  const shown = given.filter(({ isShown }) => isShown);
  return {
    fields,
    values: Object.fromEntries(shown.map(({ name, value }) => [name, value])),
    unset: proposal.unset,
    withheld: given.filter(({ isShown }) => !isShown).map(({ name }) => name),
    texts: shown.filter(({ isText }) => isText).map(({ name }) => name),
  };
}

/** It has since been made sensitive, or removed with its values. */
function isSecretToday(today: Contract, action: Action, input: string, position: number): boolean {
  let subject = action.kind === 'named' ? action.name : action.entity.name;
  let name: string | undefined = input;
  for (const { entities, actions, position: at } of pastRenamings(today)) {
    if (at < position || name === undefined) continue;
    const change = changeFrom(action.kind === 'named' ? actions : entities, subject);
    name = change && laterName(change.conversion, name);
    subject = change?.to ?? subject;
  }
  const present = today.actions.get(action.kind === 'named' ? subject : `${subject}.${action.operation}`);
  return name === undefined || (present !== undefined && secretInputs(today, present).includes(name));
}
