import type { Entity } from '../../contract/contract.js';
import { describeWaiver, waiverFor, type Waivable } from '../../contract/waiver.js';
import { quoted } from '../../contract/wording.js';
import type { Reach } from '../reach/reach.js';

/** Each `agent_writable` of an entity that was narrow and is less so, with how. */
export function* loosenedWaivers(old: Entity, next: Entity, reach: Reach): Generator<[string, string]> {
  for (const text of loosened(old, next, [])) yield [next.name, text];
  for (const field of next.fields.values()) {
    const writers = reach
      .pathsTo(next.name)
      .filter(({ operation, grant }) => operation === 'update' && (grant.fields?.has(field.name) ?? true))
      .map(({ action }) => action);
    for (const text of loosened(old.fields.get(field.name) ?? {}, field, writers))
      yield [`${next.name}.${field.name}`, text];
  }
}

/** A direction is enforced, so to remove the whole waiver frees the `writers` of it. */
function* loosened(old: Waivable, next: Waivable, writers: readonly string[]): Generator<string> {
  if (!old.waivers) return;
  const terms = old.waivers.map(describeWaiver).join('; ');
  const [only] = next.waivers ?? [];
  const isForAll = next.agentWritable !== undefined && !only?.actions;
  if (isForAll && old.waivers.some(({ actions, direction }) => actions ?? direction !== only?.direction)) {
    yield `Its agent_writable was ${terms}, and is now ${describeWaiver(only ?? {})}.`;
    return;
  }
  for (const action of new Set([
    ...writers,
    ...(next.waivers ?? []).flatMap(({ actions = [] }) => actions),
  ])) {
    const [was, is] = [waiverFor(old, action), waiverFor(next, action)];
    if (is && !was) yield `Its agent_writable now names ${quoted(action)}.`;
    else if (was?.direction && was.direction !== is?.direction)
      yield `${quoted(action)} could move it only ${was.direction}, and can now move it the other way.`;
  }
}
