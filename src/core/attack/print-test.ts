import type { JsonObject } from '../values/json.js';
import type { Approver } from './approvers.js';
import type { Taken, World } from './world.js';
import { flowOfEntries, flowOfJson, flowOfTree, yamlText } from './yaml-text.js';

type Entries = [key: string, written: string][];

/** The world's steps as a test, indented to go under `tests:` in the file that it began from. */
export function printTest(title: string, { scene, steps }: World): string {
  const taken = new Set(scene.file.tests.map(({ name }) => name));
  let name = title;
  for (let number = 2; taken.has(name); number++) name = `${title} ${number}`;
  const madeUp = steps
    .flatMap((step): readonly Approver[] => (step.kind === 'approve' ? step.by : []))
    .flatMap(({ name, declared }): [string, JsonObject][] => (declared ? [[name, declared]] : []));
  const actors = scene.start.written.find(([key]) => key === 'actors')?.[1];
  const declared: Entries = [
    ...(actors?.kind === 'mapping' ? [...actors.entries] : []).map(([key, { value }]): [string, string] => [
      key,
      flowOfTree(value),
    ]),
    ...madeUp.map(([key, actor]): [string, string] => [key, flowOfJson(actor)]),
  ];
  const names = namesOfIds(steps);
  const lines = steps.flatMap((step) => entriesOf(step, names));
  return [
    `  ${/^\w[\w .-]*\w$/.test(name) ? name : yamlText(name)}:`,
    ...(declared.length > 0 ? [`    actors: ${flowOfEntries(declared)}`] : []),
    ...scene.start.written.flatMap(([key, tree]) =>
      key === 'actors' ? [] : `    ${key}: ${flowOfTree(tree)}`,
    ),
    '    steps:',
    ...folded(lines).map((line) => `      - ${line}`),
  ].join('\n');
}

/** `$name` stands only for the first record that a step creates. Other ids are the same in every run, and are written out. */
function namesOfIds(steps: readonly Taken[]): Map<string, string> {
  const names = new Map<string, string>();
  steps.forEach((step, at) => {
    const id = madeIdOf(step);
    const isUsed = (later: Taken): boolean =>
      later.kind === 'propose' &&
      (later.proposal.id === id ||
        flowOfJson(later.proposal.input) !== flowOfJson(later.proposal.input, new Map([[id ?? '', '$']])));
    if (id !== undefined && steps.slice(at + 1).some(isUsed)) names.set(id, `$step_${at + 1}`);
  });
  return names;
}

function madeIdOf(step: Taken): string | undefined {
  if (step.kind !== 'propose') return undefined;
  const { writes, newIds } = step.decision.held ?? step.decision;
  const id = writes.find(({ operation }) => operation === 'create')?.id;
  return id !== undefined && newIds?.includes(id) ? id : undefined;
}

function entriesOf(step: Taken, names: ReadonlyMap<string, string>): Entries[] {
  if (step.kind === 'wait') return [[['wait', waitText(step.ms)]]];
  if (step.kind === 'approve') {
    return step.by.map(({ name }, at) => [
      ['approve', yamlText(name)],
      ['expect', at === step.by.length - 1 ? 'allowed' : 'pending'],
    ]);
  }
  const { action, id, input, unset } = step.proposal;
  const entries: [string, string | false | undefined][] = [
    ['propose', yamlText(action)],
    ['as', yamlText(step.agent.name)],
    ['id', id !== undefined && flowOfJson(id, names)],
    ['input', Object.keys(input).length > 0 && flowOfJson(input, names)],
    ['unset', unset.length > 0 && flowOfJson(unset)],
    ['named', names.get(madeIdOf(step) ?? '')?.slice(1)],
    ['expect', step.decision.outcome],
  ];
  return [entries.flatMap(([key, written]): Entries => (written ? [[key, written]] : []))];
}

/** As in `1d6h30m`. */
export function waitText(ms: number): string {
  let left = ms;
  const parts = Object.entries({ d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 }).map(([unit, unitMs]) => {
    const count = Math.floor(left / unitMs);
    left -= count * unitMs;
    return count > 0 ? `${count}${unit}` : '';
  });
  return parts.join('');
}

/** Three or more of the same proposal in a row are one step with `repeat`. */
function folded(steps: readonly Entries[]): string[] {
  const runs: { entries: Entries; line: string; count: number }[] = [];
  for (const entries of steps) {
    const [last, line] = [runs.at(-1), flowOfEntries(entries)];
    if (last?.line === line && entries[0]?.[0] === 'propose') last.count += 1;
    else runs.push({ entries, line, count: 1 });
  }
  return runs.flatMap(({ entries, line, count }) =>
    count > 2
      ? flowOfEntries(entries.toSpliced(-1, 0, ['repeat', String(count)]))
      : Array<string>(count).fill(line),
  );
}
