import {
  defaultCollectionItems,
  maxAliasedCharacters,
  maxNamedTypes,
  maxShapeLevels,
  maxShapeParts,
} from '../bounds.js';
import type { Part, Shape } from '../contract.js';
import type { Location } from '../diagnostic.js';
import type { Report } from '../report.js';
import { sizeOfShape } from '../shape-size.js';
import { counted, quoted } from '../wording.js';
import { readBoolean, readChoice, readEntries, readProse, reportMissing } from '../yaml/read.js';
import type { Entry, Scalar } from '../yaml/tree.js';
import { readDefinition, type Definition } from './definition.js';
import { FormerNames } from './evolution.js';
import { checkMemberName, checkName, shadowedMember } from './names.js';
import { boundKeys, builtInTypes, checkOptions, optionsOf, readFlatShape, withBounds } from './shape.js';

type Described = Pick<Part, 'shape' | 'description'>;

/** Reads definitions of any type. A named type is read once, and each use is charged for its size. */
export class TypeReader {
  readonly #entries: ReadonlyMap<string, Entry>;
  readonly #named = new Map<string, Described | undefined>();
  /** The named types being read, outermost first. */
  readonly #path: string[] = [];
  #levels = 0;
  #usedCharacters = 0;

  constructor(
    entries: readonly Entry[],
    private readonly entityNames: ReadonlySet<string>,
    private readonly report: Report,
  ) {
    const excess = entries[maxNamedTypes];
    if (excess) {
      report.incomplete = true;
      report.add(excess.key.at, {
        code: 'too_many_types',
        message: `A contract has at most ${counted(maxNamedTypes, 'named type')}.`,
        hint: 'Write a type that is used once in its place.',
      });
    }
    const usable = entries.slice(0, maxNamedTypes).filter(({ key }) => {
      const isBuiltIn = builtInTypes.some((type) => type === key.text);
      return checkName(key, 'a type', isBuiltIn ? 'it is built in' : undefined, report);
    });
    this.#entries = new Map(usable.map((entry) => [entry.key.text, entry]));
    for (const entry of usable) this.#readNamed(entry, entry.key.at);
  }

  /** A field, an input or a member of an object. */
  readPart(key: Scalar, keys: Definition): Part | undefined {
    const described = this.#read(keys, key.at);
    const optional = keys.optional ? readBoolean(keys.optional, this.report) : false;
    const untrusted = readBoolean(keys.untrusted, this.report);
    if (!described || optional === undefined) return undefined;
    if (untrusted && !holdsText(described.shape)) {
      this.report.add(keys.untrusted?.at ?? key.at, {
        code: 'misplaced_key',
        message: `\`untrusted\` marks free text, and ${quoted(key.text)} holds none.`,
        hint: 'Remove it.',
      });
    }
    return {
      name: key.text,
      ...described,
      optional,
      position: key.at.start,
      ...(untrusted && { untrusted }),
    };
  }

  /** For one more use of a shape that is written once. False if there is no room left for it. */
  charge(shape: Shape, description: string | undefined, at: Location): boolean {
    if (this.#usedCharacters > maxAliasedCharacters) return false;
    this.#usedCharacters += sizeOfShape(shape).characters + (description?.length ?? 0);
    if (this.#usedCharacters <= maxAliasedCharacters) return true;
    this.report.add(at, {
      code: 'type_too_large',
      message: `Written out, the named types and forwarded inputs would add more than ${counted(maxAliasedCharacters, 'character')}.`,
      hint: 'Use large types in fewer places, or make one an entity and refer to it.',
    });
    return false;
  }

  #read(keys: Definition, owner: Location): Described | undefined {
    const { report } = this;
    const description = readProse(keys.description, report);
    if (!keys.type) reportMissing(owner, 'This definition', 'type', 'string', report);
    const name = keys.type?.kind === 'scalar' ? keys.type.text : '';
    const type = builtInTypes.find((known) => known === name);
    const entry = this.#entries.get(name);

    let described: Described | undefined;
    if (type) {
      const shape = this.#readBuiltIn(type, keys, owner);
      described = shape && { shape };
    } else if (entry) {
      described = this.#use(entry, keys, keys.type?.at ?? owner);
    } else if (!name || !report.mayBeDefined(name)) {
      readChoice(keys.type, [...builtInTypes, ...this.#entries.keys()], 'a type', report);
    }
    return described && { ...described, ...(description && { description }) };
  }

  #use(entry: Entry, keys: Definition, at: Location): Described | undefined {
    const named = this.#readNamed(entry, at);
    if (!named || !this.charge(named.shape, named.description, at)) return undefined;
    const bounds = boundKeys.filter((key) => optionsOf[named.shape.type].includes(key));
    checkOptions(keys, entry.key.text, bounds, this.report);
    return { ...named, shape: withBounds(named.shape, keys, this.report) };
  }

  #readNamed({ key, value }: Entry, usedAt: Location): Described | undefined {
    const name = key.text;
    if (this.#named.has(name)) return this.#named.get(name);
    if (this.#path.includes(name)) {
      const cycle = [...this.#path.slice(this.#path.indexOf(name)), name];
      this.report.add(usedAt, {
        code: 'type_cycle',
        message: `A type cannot contain itself: ${cycle.map(quoted).join(' → ')}.`,
        hint: 'For a tree or a chain, make it an entity with a `reference` to itself.',
      });
      return undefined;
    }
    this.#path.push(name);
    const keys = readDefinition(value, 'a named type', this.report);
    const named = keys && this.#read(keys, key.at);
    this.#path.pop();
    this.#named.set(name, named);
    return named;
  }

  #readBuiltIn(type: Shape['type'], keys: Definition, owner: Location): Shape | undefined {
    checkOptions(keys, type, optionsOf[type], this.report);
    if (type !== 'list' && type !== 'map' && type !== 'object')
      return readFlatShape(type, keys, owner, this.entityNames, this.report);

    // Checked on the way down too, so that a long chain of named types cannot exhaust the stack.
    if (this.#levels === maxShapeLevels) return this.#refuseSize(owner);
    this.#levels += 1;
    const shape = type === 'object' ? this.#readObject(keys, owner) : this.#readCollection(type, keys, owner);
    this.#levels -= 1;
    if (!shape) return undefined;
    const { levels, parts } = sizeOfShape(shape);
    return levels > maxShapeLevels || parts > maxShapeParts ? this.#refuseSize(owner) : shape;
  }

  #readCollection(type: 'list' | 'map', keys: Definition, owner: Location): Shape | undefined {
    if (!keys.items) {
      reportMissing(owner, `A ${type}`, 'items', 'string', this.report);
      return undefined;
    }
    const itemKeys = readDefinition(keys.items, 'the items of a list or map', this.report);
    const items = itemKeys && this.#read(itemKeys, keys.items.at)?.shape;
    return (
      items && withBounds({ type, items, minLength: 0, maxLength: defaultCollectionItems }, keys, this.report)
    );
  }

  #readObject(definition: Definition, owner: Location): Shape | undefined {
    const unknown = readChoice(
      definition.unknown_members,
      ['deny', 'drop'],
      'what to do with a member',
      this.report,
    );
    const entries = readEntries(definition.fields, this.report);
    if (entries?.length === 0) reportMissing(owner, 'An object', 'fields', '{ city: string }', this.report);
    if (!entries?.length) return undefined;
    const fields = new Map<string, Part>();
    const former = new FormerNames(this.report);
    for (const { key, value } of entries) {
      const isNamed = checkMemberName(key, 'a member of an object', this.report);
      const keys = readDefinition(value, 'a member of an object', this.report);
      const part = keys && this.readPart(key, keys);
      if (isNamed && part) fields.set(part.name, { ...part, ...former.read(part.name, keys.renamed_from) });
    }
    const shadowed = shadowedMember([...fields.keys()]);
    if (shadowed !== undefined) {
      this.report.add(owner, {
        code: 'invalid_name',
        message: `The member ${quoted(shadowed)} reads like a part of another member.`,
        hint: 'Rename one of the two.',
      });
    }
    return fields.size === entries.length
      ? { type: 'object', fields, ...(unknown === 'drop' && { dropsUnknown: true }) }
      : undefined;
  }

  #refuseSize(at: Location): Shape | undefined {
    this.report.add(at, {
      code: 'type_too_large',
      message: `Written out, a type has at most ${counted(maxShapeLevels, 'level')} and ${counted(maxShapeParts, 'part')}.`,
      hint: 'Make an inner part an entity, and refer to it.',
    });
    return undefined;
  }
}

/** A map's keys are text. */
function holdsText(shape: Shape): boolean {
  if (shape.type === 'object') return [...shape.fields.values()].some((part) => holdsText(part.shape));
  return shape.type === 'list' ? holdsText(shape.items) : shape.type === 'string' || shape.type === 'map';
}
