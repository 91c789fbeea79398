import { Decimal } from '../../values/decimal.js';
import type { Node } from '../../expression/node.js';
import { childrenOf } from '../../expression/walk.js';
import type { Field, Limit } from '../../contract/contract.js';
import { appliesTo } from '../../contract/limit.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import { listed, quoted } from '../../contract/wording.js';
import type { Reach } from '../reach/reach.js';
import { isBounded, isZero } from '../reach/bound.js';
import { numberShape, perCall } from './ceiling.js';
import { conversationWarnings } from './conversation-warnings.js';
import type { Measure } from './measure.js';
import { enforcedOn, hasFixedKey, limitsOn } from './limits-on.js';
import { onlyLowers } from '../reach/steps.js';
import type { Warning } from './exposure-report.js';
import { membersIn, type WritePath } from '../reach/write-path.js';
import { referrersRead } from '../../expression/referrers.js';

/** For the paths of one action that need no person, with the amounts that they raise. */
export function warningsOf(
  reach: Reach,
  paths: readonly WritePath[],
  amounts: readonly { readonly field: Field; readonly measure: Measure }[],
): Warning[] {
  const found = paths.flatMap((path) => [
    ...anchorWarnings(reach, path),
    ...conversationWarnings(path),
    ...limitsOn(reach, path).flatMap((limit) => [...limitWarnings(reach, limit, paths)]),
    ...amounts
      .filter(({ field }) => path.writes.has(field.name))
      .flatMap(({ field, measure }) => [
        ...limitsOn(reach, path, field).flatMap((limit) => [...limitWarnings(reach, limit, paths)]),
        ...amountWarnings(reach, path, field, measure),
      ]),
  ]);
  return distinct(found);
}

export function distinct(found: readonly Warning[]): Warning[] {
  return [...new Map(found.map((warning) => [warning.message, warning])).values()];
}

export function* limitWarnings(reach: Reach, limit: Limit, paths: readonly WritePath[]): Generator<Warning> {
  const name = `The limit ${quoted(limit.name)}`;
  const { effect } = limit.enforcement;
  if (effect === 'observe') {
    yield { code: 'observed_limit', message: `${name} only observes: it stops nothing.` };
    return;
  }
  const exempt = [
    ...new Set(paths.filter(({ role }) => !appliesTo(limit, role)).map(({ role }) => role.name)),
  ];
  if (exempt.length > 0) {
    yield {
      code: 'uncovered_role',
      message: `${name} does not apply to a token with only ${listed(exempt)}.`,
    };
  }
  const key = limit.sources[0]?.per ?? [];
  if (!hasFixedKey(reach, limit)) {
    const parts = listed(key.map(({ source }) => source.trim()));
    yield { code: 'chosen_key', message: `${name} is kept per ${parts}: each new key has a new allowance.` };
  }
  if (key.some(({ node }) => membersIn(node).includes('agent'))) {
    yield { code: 'per_agent', message: `${name} is kept per agent: each of a user's agents has its own.` };
  }
  if (effect === 'confirm') {
    yield { code: 'confirm_limit', message: `${name} holds what exceeds it: a person can let more through.` };
  }
}

function* amountWarnings(reach: Reach, path: WritePath, field: Field, measure: Measure): Generator<Warning> {
  const { entity, operation } = path;
  const name = quoted(field.name);
  const isDrawn = entity.draws.some((draw) => draw.field === field.name);
  const { min } = numberShape(field);
  const mayBeNegative = !isDrawn && (min === undefined || new Decimal(min).lt(0));
  if (mayBeNegative) {
    const message = `The type of ${name} allows negative amounts, which no figure or limit counts. Give it \`min: 0\`.`;
    yield { code: 'negative_amount', message };
  }
  if (isDrawn || isZero(measure.per_call.bound)) return;
  if (isBounded(measure.per_call.bound) && (field.assert ?? field.bind) && operation === 'create') {
    const message = `The rule on ${name} holds for each call, and calls can be repeated: it has no \`draws_down\`.`;
    yield { code: 'repeatable', message };
  }
  if (operation === 'update') {
    yield {
      code: 'raised_again',
      message: `Updates can lower ${name} and raise it again, on the same record.`,
    };
  }
  if (enforcedOn(reach, path, field).some((limit) => hasFixedKey(reach, limit))) return;
  for (const limit of enforcedOn(reach, path)) {
    for (const other of reach.writing(entity.name, field.name)) {
      if (limitsOn(reach, other).includes(limit) || isZero(perCall(reach, other, field))) continue;
      const message = `The limit ${quoted(limit.name)} does not count ${quoted(other.action)}, which also raises ${name}.`;
      yield { code: 'uncovered_action', message };
    }
  }
}

export function* anchorWarnings(reach: Reach, { entity, operation, grant }: WritePath): Generator<Warning> {
  const fields = [...entity.fields.values()];
  const rules = [
    grant.when,
    ...entity.checks.filter(({ on }) => on.includes(operation)).map(({ assert }) => assert),
    ...(operation === 'delete' ? [] : fields.flatMap(({ bind, assert }) => [bind, assert])),
  ];
  const reads = [
    ...rules.flatMap((rule) => (rule ? storedReads(rule.node) : [])),
    ...(operation === 'delete'
      ? []
      : entity.draws.map((draw) => [draw.anchorEntity, draw.anchorField] as const)),
  ];
  for (const [anchor, name] of reads) {
    if (reach.mayCreate(anchor)) {
      const waiver = reach.contract.entities.get(anchor)?.agentWritable;
      const reason = because(waiver);
      yield {
        code: 'creatable_anchor',
        severity: waiver === undefined ? 'low' : 'high',
        message: `The agent can create more of the anchor ${quoted(anchor)}${reason}`,
      };
    }
    const scope = reach.roles.flatMap(({ grants }) => grants.get(`${anchor}.read`)?.when ?? []);
    for (const each of new Set([name, ...scope.flatMap(({ node }) => membersIn(node))])) {
      if (!reach.mayChange(anchor, each)) continue;
      const writing = reach.writing(anchor, each);
      // Using a value up only narrows what the agent may do next.
      if (writing.length > 0 && writing.every((path) => onlyLowers(reach, path, each))) continue;
      const isFixed =
        writing.length > 0 && writing.every(({ effect }) => effect?.values.get(each)?.kind === 'literal');
      const reason = isFixed
        ? ', but only with values that the contract fixes.'
        : because(reach.whyWritable(anchor, each));
      const message = `The agent can write ${quoted(`${anchor}.${each}`)}, which a rule relies on${reason}`;
      // With no waiver, the anchor check has shown that the write loosens no rule.
      const isWaived = reach.whyWritable(anchor, each) !== undefined;
      const shape = reach.field(anchor, each)?.shape;
      const severity = !isWaived ? 'low' : shape && isNumberShape(shape) ? 'high' : 'medium';
      yield { code: 'writable_anchor', severity, message };
    }
  }
}

function because(reason: string | undefined): string {
  return reason === undefined ? '.' : ` (agent_writable: ${reason.trim().replace(/\.$/, '')}).`;
}

function storedReads(node: Node): (readonly [entity: string, field: string])[] {
  const below = childrenOf(node).flatMap(storedReads);
  const list = referrersRead(node);
  if (list) return [...below, [list.owner, 'id'], [list.entity, list.field]];
  if (node.kind === 'lookup') return [...below, [node.entity, 'id']];
  if (node.kind !== 'select' || node.target.type.kind !== 'record') return below;
  return [...below, [node.target.type.entity, node.member]];
}
