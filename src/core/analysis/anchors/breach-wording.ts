import type { Anchor } from './anchors.js';
import type { Breach } from './breaches.js';
import type { Reach } from '../reach/reach.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import { effectOf, type EffectOrigin } from '../reach/write-path.js';

/** From the rule, through what it relies on, to the grant. */
export function chainOf(breach: Breach): string {
  const anchors = linksOf(breach.anchor);
  const links = anchors.map((anchor) => {
    const { feeds, scopes, entity, field } = anchor;
    const subject = scopes
      ? `which \`${entity.name}\` records the agent may read, and that depends on ${nameOf(anchor)}`
      : nameOf(anchor);
    if (!feeds) return `${scopes || !field ? 'relies on' : 'reads'} ${subject}`;
    if (!feeds.by) return `which is derived from ${subject}`;
    return `which ${effectOf(feeds.by)} ${feeds.anchor.field ? 'sets from' : 'decides by'} ${subject}`;
  });
  return `${breach.anchor.constraint.title} ${links.join(', ')}. ${writeOf(breach)}`;
}

/** From the anchor that the rule itself relies on to this one. */
export function linksOf(anchor: Anchor): [Anchor, ...Anchor[]] {
  return anchor.feeds ? [...linksOf(anchor.feeds.anchor), anchor] : [anchor];
}

export function nameOf({ entity, field, through }: Anchor): string {
  if (through) return `which \`${entity.name}\` records refer to one by \`${through.name}\``;
  return field ? `\`${entity.name}.${field.name}\`` : `which \`${entity.name}\` records exist`;
}

export function mendsFor(reach: Reach, { anchor, path, entry, renews, lifts }: Breach): string {
  const { field, entity } = anchor;
  const { operation, effect: by } = path;
  const unmarked =
    linksOf(anchor).findLast((link) => (link.field ?? link.entity).agentWritable === undefined) ?? anchor;
  const marked = unmarked.field ? `\`${unmarked.field.name}\`` : `the entity \`${unmarked.entity.name}\``;
  const declare = (unmarked.field ?? unmarked.entity).waivers
    ? `or, if this is intended, name \`${path.action}\` in a waiver of ${marked} that has no \`direction\`.`
    : `or, if this is intended, give ${marked} an \`agent_writable: <reason>\`.`;
  if (by) {
    const repeated =
      renews && !anchor.constraint.undoneBy
        ? ', or have the action use something up, such as a state that a check asks for'
        : '';
    const withhold = entry
      ? `Use a stored value in place of \`${entry.input}\``
      : `Remove the effect${lifts ? `, or add a check of what ${nameOf(anchor)} must be before it` : repeated}`;
    const signed =
      entry && anchor.sense && field && reach.runs(path, field.name) && mayBeNegative(by, entry.input);
    const floor = signed
      ? `If a negative \`${entry.input}\` is the only way to do this, give it \`min: 0\`. `
      : '';
    return `${floor}${withhold}; or give the effect \`when: approved\`, and \`${by.action.name}\` a check with \`effect: confirm\`; ${declare}`;
  }
  const withhold =
    anchor.through && operation === 'update'
      ? `Take \`${anchor.through.name}\` out of the grant's \`fields\``
      : !field
        ? `Take \`${entity.name}.${operation}\` from the role`
        : operation === 'create'
          ? `Remove the grant, or give \`${field.name}\` a \`bind\``
          : `Take \`${field.name}\` out of the grant's \`fields\``;
  // Holding every update would also hold the one that the rule is there to limit.
  const isPlain = field && operation === 'update' && !field.optional && !anchor.feeds;
  const unchanged = isPlain ? ` || !has(old) || ${field.name} == old.${field.name}` : '';
  return `${withhold}; or hold the write with a check that has \`on: [${operation}]\`, \`assert: actor.kind != 'agent'${unchanged}\` and \`effect: confirm\`; ${declare}`;
}

function mayBeNegative({ action }: EffectOrigin, input: string): boolean {
  const shape = action.input.fields.get(input)?.shape;
  return !!shape && isNumberShape(shape) && (shape.min?.startsWith('-') ?? true);
}

function writeOf({
  anchor,
  path: { action, role, operation, effect: by },
  entry,
  renews,
  lifts,
}: Breach): string {
  const grant = `The grant \`${action}\` lets the agent role \`${role.name}\``;
  if (!by) return `${grant} ${anchor.field ? `write ${nameOf(anchor)}` : `${operation} them`}.`;
  const runs = `${grant} run ${effectOf(by)}`;
  if (lifts) return `${runs}, which overwrites ${nameOf(anchor)} so that the rule passes.`;
  if (renews && anchor.constraint.undoneBy) return `${runs}, which lets it be repeated.`;
  if (renews) return `${runs}, which makes new room in ${nameOf(anchor)} each time.`;
  if (!entry && anchor.field) return `${runs}, which changes ${nameOf(anchor)}.`;
  if (!entry) return `${runs}, which ${operation}s them.`;
  return anchor.field
    ? `${runs}, which sets ${nameOf(anchor)} from the input \`${entry.input}\`.`
    : `${runs}, which creates them, and whose \`${entry.part.key}\` depends on the input \`${entry.input}\`.`;
}
