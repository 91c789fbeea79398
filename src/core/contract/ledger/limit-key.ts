import type { Expression } from '../../expression/expression.js';
import { describeType } from '../../expression/type.js';
import type { Contract, Entity, Limit } from '../contract.js';
import type { KeyPart } from './ledger.js';

/** In an expression's canonical text: a string, or a variable with the members selected from it. */
const stringOrPath = /"(?:[^"\\]|\\.)*"|(?<![\w.#])[a-z_]\w*(?:\.\w+)*(?![\w(:])/gi;

/** The entity, or the action's input, that a limit's source names. */
export function subjectNamed({ entities, actions }: Contract, name: string): Entity | undefined {
  const action = actions.get(name);
  return action?.kind === 'named' ? action.input : entities.get(name);
}

export function keyOf(contract: Contract, { sources: [source] }: Limit): KeyPart[] {
  const subject = source && subjectNamed(contract, source.subject);
  if (!subject) return [];
  const whole = contract.entities.has(subject.name) ? 'record' : 'input';
  const textOf = ({ canonical }: Expression, spellField: (name: string) => string): string =>
    canonical.replace(stringOrPath, (path) => {
      const names = path.split('.');
      const [first = '', ...rest] = names[0] === whole && names.length > 1 ? names.slice(1) : names;
      const claim = first === 'actor' && contract.claims.get(rest[0] ?? '');
      if (claim) return [`claim(${claim.path})`, ...rest.slice(1)].join('.');
      return [subject.fields.has(first) ? spellField(first) : first, ...rest].join('.');
    });

  return source.per.map((part) => {
    const fields: string[] = [];
    const text = textOf(part, (name) => {
      fields.push(name);
      return name;
    });
    const bind = subject.fields.get(text)?.bind;
    const isActors = bind && [...bind.variables].every((name) => name === 'actor');
    const outline = `${describeType(part.node.type)} ${textOf(part, () => '_')}`;
    return { text, bound: isActors ? textOf(bind, String) : null, fields, outline };
  });
}

/**
 * For each part of the earlier key, the part of the later one that has the same values. `undefined`
 * if the two keys sort writes into different windows. A part whose field the later limit's
 * sources lack was renamed, if just one other can be meant.
 */
export function matchKeys(
  next: Contract,
  earlier: readonly KeyPart[],
  later: readonly KeyPart[],
  sources: readonly { readonly subject: string }[],
): number[] | undefined {
  if (earlier.length !== later.length) return undefined;
  const isGone = (field: string): boolean =>
    !sources.some(({ subject }) => subjectNamed(next, subject)?.fields.has(field));
  const same = earlier.map((old) => later.findIndex((part) => isSamePart(old, part)));
  const parts = earlier.map((old, at) => {
    const found = same[at] ?? -1;
    if (found >= 0 || old.bound !== null || !old.fields.some(isGone)) return found;
    const [only, other] = later.filter(
      (part, index) => !same.includes(index) && part.outline === old.outline,
    );
    return only && !other ? later.indexOf(only) : -1;
  });
  return parts.includes(-1) || new Set(parts).size < parts.length ? undefined : parts;
}

function isSamePart(a: KeyPart, b: KeyPart): boolean {
  if ((a.bound ?? a.text) === (b.bound ?? b.text)) return true;
  return a.text === b.text && (a.bound === null || b.bound === null);
}
