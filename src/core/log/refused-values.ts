import type { Action, Contract, Shape } from '../contract/contract.js';
import { withRuleNames } from '../decision/actions/given-input.js';
import type { Proposal } from '../decision/decision.js';
import { secretInputs } from '../decision/secret-inputs.js';
import { isJsonArray, isJsonObject, type Json } from '../values/json.js';
import { canonicalValue } from '../values/canonical.js';

export const maxRefusedValues = 256;

export interface RefusedValues {
  /** By canonical text, the field that held it: `null` if the contract has no such field. */
  readonly kept: ReadonlyMap<string, string | null>;
  /** How many more there were. */
  readonly omitted: number;
}

/** The values at one place that the contract declares, such as every `iban` of `lines`. */
interface Place {
  readonly field: string | null;
  readonly texts: Set<string>;
}

const namesByContract = new WeakMap<Contract, { secret: Set<string>; ordinary: Set<string> }>();

/**
 * Each text, number and boolean of a refused proposal, at any depth, but for those that may be sensitive.
 * `wasSecret` names the fields that were sensitive when it was held.
 */
export function refusedValuesOf(
  contract: Contract,
  proposal: Proposal,
  wasSecret: readonly string[] = [],
): RefusedValues {
  const { action: name, id, input } = withRuleNames(contract, proposal);
  const action = contract.actions.get(name);
  const fields = action && (action.kind === 'named' ? action.input : action.entity).fields;
  const secret = [...wasSecret, ...(action ? secretInputs(contract, action) : [])];
  const [places, secrets] = [new Map<string, Place>(), new Map<string, Place>()];
  if (id !== undefined) collect(places, 'id', '$id', undefined, id);
  for (const [key, json] of Object.entries(input)) {
    const field = fields?.get(key);
    if (secret.includes(key)) collect(secrets, null, '', field?.shape, json);
    else if (field) collect(places, key, key, field.shape, json);
    else if (secret.length === 0 && !mayBeSecret(contract, action, key))
      collect(places, null, '', undefined, json);
  }
  // A secret that is repeated in an ordinary field is still one.
  for (const { texts } of secrets.values())
    for (const text of texts) for (const place of places.values()) place.texts.delete(text);
  return shareOut([...places.values()]);
}

/** An unknown action may be a misspelling of any other, so only a name that is ordinary everywhere is safe there. */
function mayBeSecret(contract: Contract, action: Action | undefined, key: string): boolean {
  let names = namesByContract.get(contract);
  if (!names) {
    const actions = [...contract.actions.values()];
    const subjects = actions.map((each) => (each.kind === 'named' ? each.input : each.entity));
    names = {
      secret: new Set(actions.flatMap((each) => secretInputs(contract, each))),
      ordinary: new Set(subjects.flatMap(({ fields }) => [...fields.keys()])),
    };
    namesByContract.set(contract, names);
  }
  return names.secret.has(key) || (!action && names.secret.size > 0 && !names.ordinary.has(key));
}

/** Only the contract's own names make a new place, so a caller cannot multiply its share. */
function collect(
  places: Map<string, Place>,
  field: string | null,
  path: string,
  shape: Shape | undefined,
  json: Json,
): void {
  if (json === null) return;
  const items = shape && 'items' in shape ? shape.items : undefined;
  if (isJsonArray(json)) {
    for (const item of json) collect(places, field, path, items, item);
  } else if (isJsonObject(json)) {
    for (const [key, member] of Object.entries(json)) {
      const part = shape?.type === 'object' ? shape.fields.get(key) : undefined;
      if (shape?.type === 'map') collect(places, field, `${path} key`, undefined, key);
      collect(places, field, part ? `${path}.${key}` : path, part?.shape ?? items, member);
    }
  } else {
    let place = places.get(path);
    if (!place) places.set(path, (place = { field, texts: new Set() }));
    place.texts.add(canonicalValue(json));
  }
}

/** The places take turns, each from both of its ends, so padding crowds out only values of its own place. */
function shareOut(places: readonly Place[]): RefusedValues {
  const kept = new Map<string, string | null>();
  let open = places.map(({ field, texts }) => ({ field, texts: [...texts] }));
  for (let turn = 0; open.length > 0 && kept.size < maxRefusedValues; turn++) {
    open = open.filter(({ texts }) => turn < texts.length);
    for (const { field, texts } of open) {
      const text = texts.at(turn % 2 === 0 ? turn / 2 : -(turn + 1) / 2);
      if (text !== undefined && kept.size < maxRefusedValues && !kept.has(text)) kept.set(text, field);
    }
  }
  if (kept.size < maxRefusedValues) return { kept, omitted: 0 };
  return { kept, omitted: new Set(places.flatMap(({ texts }) => [...texts])).size - kept.size };
}
