import { Document, isCollection, isScalar, visit, type ScalarTag } from 'yaml';
import type { Action, Contract, Role } from '../../contract/contract.js';
import { stages } from '../../decision/decision.js';
import { JsonNumber, type JsonObject } from '../../json/json.js';
import { SampleScene } from './sample-scene.js';
import { sampleUser, type Picks } from './sample-values.js';

const maxScenes = 600;

type Change = readonly [place: string, option: number];

const exactNumber: ScalarTag = {
  tag: 'tag:yaml.org,2002:float',
  default: true,
  identify: (value) => value instanceof JsonNumber,
  resolve: (text) => new JsonNumber(text),
  stringify: ({ value }) => (value as JsonNumber).text,
};

/**
 * The YAML of a trial that gets as far through the pipeline as a short search can take it. It is no
 * solver: a rule that needs many values to change together may still deny the sample.
 */
export function sampleTrial(contract: Contract, role: Role, action: Action): string {
  let scenes = 0;
  const play = (picks: Picks): SampleScene => new SampleScene(contract, role, action, picks);
  let best = play(new Map());
  const attempt = (changes: readonly Change[], keepsTies = false): boolean => {
    const scene = play(new Map([...best.picks, ...changes]));
    const gain = progressOf(scene) - progressOf(best);
    if (gain < 0 || (gain === 0 && !keepsTies)) return false;
    best = scene;
    return true;
  };
  const improve = (): boolean => {
    for (const changes of changesTo(best)) {
      if (++scenes > maxScenes) return false;
      if (attempt(changes)) return true;
    }
    return false;
  };

  while (role.grants.has(action.name) && best.decision?.findings.length !== 0 && improve());
  // Only names that a rule compares stay the user's.
  const named = best.decision?.outcome === 'denied' ? [] : [...best.values.namedPlaces].slice(0, maxScenes);
  for (const place of named) if (!best.picks.has(place)) attempt([[place, 1]], true);
  return yamlOf(best, role);
}

/** Each single change and then, if it is denied, each pair. */
function* changesTo({ values, picks, decision }: SampleScene): Generator<Change[]> {
  const changes = [...values.optionCounts]
    .flatMap(([place, count]) => Array.from({ length: count }, (_, option): Change => [place, option]))
    .filter(([place, option]) => option !== (picks.get(place) ?? 0));
  for (const change of changes) yield [change];
  if (decision?.outcome !== 'denied') return;
  for (const [at, first] of changes.entries())
    for (const second of changes.slice(at + 1)) yield [first, second];
}

/** By outcome, then by the stage that it reached, then by how few rules objected. */
function progressOf({ decision }: SampleScene): number {
  if (!decision) return -Infinity;
  const reached = Math.min(stages.length, ...decision.findings.map(({ stage }) => stages.indexOf(stage)));
  const rank = ['denied', 'pending', 'allowed'].indexOf(decision.outcome);
  return rank * 1e6 + reached * 1e3 - decision.findings.length;
}

function yamlOf({ claims, proposal, records, facts }: SampleScene, role: Role): string {
  const given = new Map<string, Map<string, JsonObject>>();
  for (const { entity, id, json } of records.values())
    given.set(entity, (given.get(entity) ?? new Map<string, JsonObject>()).set(id, json));
  const filled = <T extends object>(value: T): T | undefined =>
    Object.keys(value).length > 0 ? value : undefined;
  const actor = {
    roles: [role.name],
    agent: role.kind === 'agent' ? 'assistant' : undefined,
    claims: filled(claims),
  };
  const trial = {
    propose: proposal.action,
    id: proposal.id,
    input: filled(proposal.input),
    actors: { [sampleUser]: actor },
    given: given.size > 0 ? given : undefined,
    facts: filled(Object.fromEntries(Object.entries(facts).map(([name, answer]) => [name, [{ answer }]]))),
  };
  const document = new Document(trial, {
    customTags: (tags) => [exactNumber, ...tags],
    aliasDuplicateObjects: false,
  });
  visit(document, {
    Seq: (_, list) => {
      list.flow = !list.items.some(isCollection);
    },
    Pair: (_, { key }, path) => {
      if (path.length === 2 && isScalar(key))
        key.spaceBefore = ['actors', 'given', 'facts'].includes(String(key.value));
    },
  });
  return document.toString({ flowCollectionPadding: false });
}
