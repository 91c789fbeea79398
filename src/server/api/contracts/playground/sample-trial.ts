import { Document, isCollection, isScalar, visit, type ScalarTag } from 'yaml';
import type { Action, Contract, Role } from '../../../../core/contract/contract.js';
import { stages } from '../../../../core/decision/decision.js';
import { JsonNumber, type JsonObject } from '../../../../core/values/json.js';
import { SampleScene } from './sample-scene.js';
import { sampleUser } from './sample-values.js';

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
  const vary = ({ picks }: SampleScene, change: Change): SampleScene =>
    new SampleScene(contract, role, action, new Map([...picks, change]));
  function* neighboursOf(scene: SampleScene): Generator<SampleScene> {
    for (const change of changesTo(scene)) {
      if (++scenes > maxScenes) return;
      yield vary(scene, change);
    }
  }
  /** One change away or, failing that, two, of which the first trades one objection for others. */
  function betterThan(scene: SampleScene): SampleScene | undefined {
    const isBetter = (other: SampleScene): boolean => progressOf(other) > progressOf(scene);
    const detours: SampleScene[] = [];
    for (const next of neighboursOf(scene)) {
      if (isBetter(next)) return next;
      if (rulesOf(scene).some((rule) => !rulesOf(next).includes(rule))) detours.push(next);
    }
    for (const detour of detours.sort((a, b) => progressOf(b) - progressOf(a))) {
      for (const next of neighboursOf(detour)) if (isBetter(next)) return next;
    }
    return undefined;
  }

  let best = new SampleScene(contract, role, action, new Map());
  while (role.grants.has(action.name) && rulesOf(best).length > 0) {
    const better = betterThan(best);
    if (!better) break;
    best = better;
  }
  // Only optional fields that a rule needs stay, since together they often make a state that no action leads to.
  // Only names that a rule compares stay the user's.
  for (const place of [...best.values.optionalPlaces, ...best.values.namedPlaces].slice(0, maxScenes)) {
    const renamed = best.picks.has(place) ? best : vary(best, [place, 1]);
    const isAsGood = best.decision?.outcome !== 'denied' && progressOf(renamed) >= progressOf(best);
    if (isAsGood) best = renamed;
  }
  return yamlOf(best, role);
}

function changesTo({ values, picks }: SampleScene): Change[] {
  return [...values.optionCounts]
    .flatMap(([place, count]) => Array.from({ length: count }, (_, option): Change => [place, option]))
    .filter(([place, option]) => option !== (picks.get(place) ?? 0));
}

function rulesOf({ decision, faults }: SampleScene): string[] {
  return [...(decision?.findings.map(({ rule }) => rule) ?? []), ...faults];
}

/** By outcome, then by the stage that it reached, then by how few rules objected to it or to its records. */
function progressOf({ decision, faults }: SampleScene): number {
  if (!decision) return -Infinity;
  const reached = Math.min(stages.length, ...decision.findings.map(({ stage }) => stages.indexOf(stage)));
  const rank = ['denied', 'pending', 'allowed'].indexOf(decision.outcome);
  return rank * 1e6 + reached * 1e3 - decision.findings.length - faults.length;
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
