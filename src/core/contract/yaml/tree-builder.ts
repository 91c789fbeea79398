import { isAlias, isMap, isSeq, type ParsedNode, type Scalar as YamlScalar, type YAMLMap } from 'yaml';
import { suggestion } from '../../expression/suggest.js';
import { maxAliasedCharacters, maxNestingLevels } from '../bounds.js';
import type { Location } from '../diagnostic.js';
import type { Mistake, Report } from '../report.js';
import { counted, quoted } from '../wording.js';
import { leadingBang, tooDeep } from './syntax-mistakes.js';
import type { Entry, Scalar, Tree } from './tree.js';

/** Shared by all files of a contract. */
export interface AliasBudget {
  usedCharacters: number;
}

const styles: Partial<Record<string, Scalar['style']>> = {
  PLAIN: 'plain',
  QUOTE_SINGLE: 'single',
  QUOTE_DOUBLE: 'double',
};

/** Turns one parsed file into a tree. An alias shares its anchor's tree, and is charged for its size. */
export class TreeBuilder {
  readonly #anchors = new Map<string, { readonly tree: Tree; readonly characters: number }>();

  constructor(
    private readonly file: string,
    /** Where values start whose syntax error is already reported. */
    private readonly blanked: ReadonlySet<number>,
    private readonly budget: AliasBudget,
    private readonly report: Report,
  ) {}

  build(node: ParsedNode, level = 1): Tree {
    const at = { file: this.file, start: node.range[0], end: node.range[1] };
    if (isAlias(node)) return this.#alias(node.source, at);

    const usedBefore = this.budget.usedCharacters;
    const tree = this.#content(node, at, level);
    if (node.anchor) {
      const characters = at.end - at.start + this.budget.usedCharacters - usedBefore;
      this.#anchors.set(node.anchor, { tree, characters });
    }
    return tree;
  }

  #content(node: ParsedNode, at: Location, level: number): Tree {
    if (level > maxNestingLevels) return this.#fail(at, tooDeep);
    if (node.tag) {
      const text = this.report.textOf(this.file);
      const start = Math.max(0, text.lastIndexOf(node.tag, at.start - 1));
      const tagStart = text.startsWith(node.tag, start) ? start : text.lastIndexOf('!!', at.start);
      return this.#fail({ ...at, start: Math.max(0, tagStart) }, leadingBang);
    }
    if (isMap(node)) return this.#mapping(node, at, level);
    if (isSeq(node))
      return { kind: 'sequence', items: node.items.map((item) => this.build(item, level + 1)), at };
    return this.blanked.has(at.start) ? { kind: 'faulty', at } : this.#scalar(node, at);
  }

  #scalar({ source, type }: Pick<YamlScalar, 'type'> & { source: string }, at: Location): Tree {
    if (source.includes('\0') || !source.isWellFormed()) {
      return this.#fail(at, {
        code: 'invalid_character',
        message: 'This text contains a NUL or half of a surrogate pair, which cannot be stored.',
        hint: 'Remove the escape.',
      });
    }
    return { kind: 'scalar', text: source, style: styles[type ?? 'PLAIN'] ?? 'block', at };
  }

  #alias(name: string, at: Location): Tree {
    const anchor = this.#anchors.get(name);
    if (!anchor) {
      return this.#fail(at, {
        code: 'unknown_alias',
        message: `No YAML anchor ${quoted(`&${name}`)} is complete above this line of the file.`,
        hint: suggestion(name, this.#anchors.keys()),
      });
    }
    if (this.budget.usedCharacters > maxAliasedCharacters) return { kind: 'faulty', at };
    this.budget.usedCharacters += anchor.characters;
    if (this.budget.usedCharacters <= maxAliasedCharacters) return anchor.tree;
    return this.#fail(at, {
      code: 'too_many_aliases',
      message: `Written out, the aliases would add more than ${counted(maxAliasedCharacters, 'character')}.`,
      hint: 'Use fewer aliases inside values that are themselves aliased.',
    });
  }

  #mapping(node: YAMLMap.Parsed, at: Location, level: number): Tree {
    const entries = new Map<string, Entry>();
    let previous: Entry | undefined;
    for (const pair of node.items) {
      const key = this.build(pair.key, level + 1);
      if (key.kind === 'faulty') return key;
      if (key.kind !== 'scalar') {
        return this.#fail(key.at, {
          code: 'wrong_type',
          message: 'A key must be text.',
          hint: 'Put it in quotes if it starts with a bracket.',
        });
      }
      if (!pair.value && previous?.value.kind === 'scalar' && previous.value.style === 'plain' && node.flow) {
        const isNumber = /^-?\d+,\d[\d.]*$/.test(`${previous.value.text},${key.text}`);
        const value = this.#fail(
          { ...key.at, start: previous.value.at.start },
          isNumber ? commaInNumber : commaInFlow,
        );
        previous = { key: previous.key, value };
        entries.set(previous.key.text, previous);
        continue;
      }
      if (!pair.value && previous?.value.kind === 'faulty') continue;

      const value = pair.value && this.build(pair.value, level + 1);
      const isBlank = !value || (value.kind === 'scalar' && value.at.start === value.at.end);
      // A blank has no text to underline, so its errors point at its key.
      previous = { key, value: isBlank ? { ...key, text: '', style: 'plain' } : value };
      const first = entries.get(key.text);
      if (first) this.report.add(key.at, duplicate(key.text, first.key.at));
      else entries.set(key.text, previous);
    }
    return this.#merge(entries, at);
  }

  /** A mapping's own keys win over `<<`, and earlier merged mappings over later ones. */
  #merge(entries: Map<string, Entry>, at: Location): Tree {
    const merge = entries.get('<<');
    if (merge?.key.style !== 'plain') return { kind: 'mapping', entries, at };
    entries.delete('<<');
    for (const source of merge.value.kind === 'sequence' ? merge.value.items : [merge.value]) {
      if (source.kind === 'faulty') return source;
      if (source.kind !== 'mapping') {
        return this.#fail(merge.key.at, {
          code: 'wrong_type',
          message: '`<<` merges a mapping, or a list of mappings.',
          hint: 'Write `<<: *name`, where `&name` marks a mapping.',
        });
      }
      for (const [name, entry] of source.entries) if (!entries.has(name)) entries.set(name, entry);
    }
    return { kind: 'mapping', entries, at };
  }

  #fail(at: Location, mistake: Mistake): Tree {
    this.report.add(at, mistake);
    return { kind: 'faulty', at };
  }
}

const commaInFlow: Mistake = {
  code: 'yaml_needs_quotes',
  message: 'Inside `{ }` a comma ends the value, and what follows it here is not `key: value`.',
  hint: 'If the comma is part of the value, put the whole value in quotes. If a key follows, give it a value.',
};

const commaInNumber: Mistake = {
  code: 'invalid_number',
  message: 'A number cannot contain a comma.',
  hint: 'Write plain digits with an optional point, as in `1000` or `-0.5`.',
};

export function duplicate(name: string, first: Location): Mistake {
  return {
    code: 'duplicate',
    message: `${quoted(name)} is defined twice.`,
    hint: 'Remove or rename one of the two. Definitions are never combined.',
    first,
  };
}
