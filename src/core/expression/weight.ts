import type { Type } from './type.js';

const comparedCharactersPerStep = 1000;

/** The steps that it takes to check or compare the largest value of a type. */
export function weightOf(type: Type): number {
  switch (type.kind) {
    case 'string':
      return 1 + type.maxLength / comparedCharactersPerStep;
    case 'list':
    case 'map':
      return 1 + type.maxLength * weightOf(type.element);
    case 'object':
      return [...type.members.values()].reduce((sum, member) => sum + weightOf(member.type), 1);
    default:
      return 1;
  }
}

export function countParts(type: Type): number {
  if ('element' in type) return 1 + countParts(type.element);
  if (type.kind !== 'object') return 1;
  return [...type.members.values()].reduce((sum, member) => sum + countParts(member.type), 1);
}
