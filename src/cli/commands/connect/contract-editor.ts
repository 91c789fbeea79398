/** Changes a contract's files in place. Comments and order stay, and a file that is not changed keeps its bytes. */
import {
  isMap,
  isScalar,
  Pair,
  parseDocument,
  Scalar,
  visit,
  YAMLMap,
  YAMLSeq,
  type Document,
  type Node,
} from 'yaml';
import { compileContract } from '../../../core/compile.js';
import type { SourceFile } from '../../../core/contract/contract.js';
import { cleanText } from '../../../core/contract/diagnostic.js';
import { keepLayout } from './keep-layout.js';

export type Value =
  string | number | boolean | readonly Value[] | { readonly [key: string]: Value | undefined };

/** Keys from the top of a file, such as `entities`, `invoice`, `fields`. */
export type Path = readonly string[];

export interface Edit {
  readonly file: string;
  readonly path: Path;
  /** Absent: the key is removed. */
  readonly value?: Value | undefined;
}

/** Mappings this far down, such as a field's definition, are written on one line. */
const inlineDepth = 4;

/** `[a, b]`, where the library would print `[ a, b ]`. */
class InlineList extends YAMLSeq {
  override flow = true;

  override toString(context?: Parameters<YAMLSeq['toString']>[0]): string {
    return super.toString(context && { ...context, flowCollectionPadding: '' });
  }
}

export class ContractEditor {
  readonly #documents = new Map<string, Document>();
  readonly #changed = new Set<string>();
  readonly #texts: ReadonlyMap<string, string>;

  constructor(files: readonly SourceFile[]) {
    this.#texts = new Map(files.map(({ path, text }) => [path, text]));
  }

  /** Whether a change there would change nothing else, as it would through an anchor or an alias. */
  isEditable(file: string, path: Path): boolean {
    let node: unknown = this.#documentOf(file).contents;
    for (const key of path) {
      if (!isMap(node) || node.anchor) return false;
      node = node.get(key, true);
    }
    return (isMap(node) || isScalar(node)) && !node.anchor;
  }

  hasComments(file: string, path: Path): boolean {
    const parent = this.#documentOf(file).getIn(path.slice(0, -1), true);
    if (!isMap(parent)) return false;
    const pair = parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1));
    let found = false;
    for (const part of [pair?.key, pair?.value]) {
      visit(part as Node, {
        Node(_, node) {
          found ||= Boolean(node.comment ?? node.commentBefore);
        },
      });
    }
    return found;
  }

  apply({ file, path, value }: Edit): void {
    const document = this.#documentOf(file);
    this.#changed.add(file);
    if (!isMap(document.contents)) document.contents = withCommentsOf(document.contents, new YAMLMap());
    let map = document.contents as YAMLMap;
    for (const [depth, key] of path.entries()) {
      const old: unknown = map.get(key, true);
      const put = (node: Node): void => {
        const pair = map.items.find((item) => isScalar(item.key) && item.key.value === key);
        if (pair) pair.value = withCommentsOf(old, node);
        else map.items.push(new Pair(textNode(key), node));
      };
      if (depth === path.length - 1) {
        if (value === undefined) map.delete(key);
        else put(nodeOf(value, path.length));
        return;
      }
      if (!isMap(old)) {
        // `total: currency` is short for `total: { type: currency }`.
        const short = isScalar<string>(old) && old.value ? { type: old.value } : {};
        put(nodeOf(short, depth + 1));
      }
      map = map.get(key, true) as unknown as YAMLMap;
      if (map.items.length === 0) map.flow = depth + 1 >= inlineDepth;
    }
  }

  /** Every file, changed or not. */
  files(): SourceFile[] {
    return [...new Set([...this.#texts.keys(), ...this.#changed])].map((path) => {
      const old = this.#texts.get(path) ?? '';
      return { path, text: this.#changed.has(path) ? textOf(this.#documentOf(path), old) : old };
    });
  }

  #documentOf(file: string): Document {
    const document = this.#documents.get(file) ?? parseText(this.#texts.get(file) ?? '');
    this.#documents.set(file, document);
    return document;
  }
}

/** Makes every change that leaves the contract valid. A change is a list of edits that stand or fall together. */
export function applyValid<Change extends { readonly edits: readonly Edit[] }>(
  files: readonly SourceFile[],
  changes: readonly Change[],
): { files: readonly SourceFile[]; refused: Change[] } {
  const edited = applyAll(
    files,
    changes.flatMap(({ edits }) => edits),
  );
  if (changes.length === 0 || 'contract' in compileContract(edited)) return { files: edited, refused: [] };
  if (changes.length === 1) return { files, refused: [...changes] };
  const half = changes.length >> 1;
  const first = applyValid(files, changes.slice(0, half));
  const second = applyValid(first.files, changes.slice(half));
  return { files: second.files, refused: [...first.refused, ...second.refused] };
}

export function applyAll(files: readonly SourceFile[], edits: readonly Edit[]): SourceFile[] {
  const editor = new ContractEditor(files);
  for (const edit of edits) editor.apply(edit);
  return editor.files();
}

function withCommentsOf<T extends Node>(old: unknown, node: T): T {
  const { comment, commentBefore } = (old ?? {}) as Partial<Node>;
  return Object.assign(node, { comment, commentBefore });
}

function nodeOf(value: Value, depth: number): Node {
  if (typeof value === 'string') return textNode(value);
  if (typeof value !== 'object') return new Scalar(String(value));
  if (Array.isArray(value))
    return Object.assign(new InlineList(), { items: value.map((item: Value) => nodeOf(item, depth + 1)) });
  const map = Object.assign(new YAMLMap(), { flow: depth >= inlineDepth });
  for (const [key, item] of Object.entries(value))
    if (item !== undefined) map.items.push(new Pair(textNode(key), nodeOf(item, depth + 1)));
  return map;
}

/** Quoted unless it can only be read as text. */
function textNode(text: string): Scalar {
  const isPlain = /^[a-z_][\w.]*$/i.test(text) && !/^(true|false|null)$/i.test(text);
  const isSimple = /^[ -&(-~]*$/.test(text);
  const quotes = isSimple ? Scalar.QUOTE_SINGLE : Scalar.QUOTE_DOUBLE;
  return Object.assign(new Scalar(text), { type: isPlain ? Scalar.PLAIN : quotes });
}

/** As the compiler reads a file: every scalar stays the text that its author wrote. */
export function parseText(text: string): Document {
  return parseDocument(cleanText(text).replace(/\n---\s*$/, '\n'), { schema: 'failsafe', merge: true });
}

/** In the layout and with the line ends of the old text. */
function textOf(document: Document, old: string): string {
  const indent = /^( +)\w/m.exec(old)?.[1]?.length ?? 2;
  const print = (printed: Document): string =>
    printed
      .toString({ indent, lineWidth: 0, doubleQuotedAsJSON: true })
      // JSON leaves these control characters bare, and a contract's file may not hold them.
      .replace(/[\x7f-\x9f]/g, (character) => `\\x${character.charCodeAt(0).toString(16)}`);
  const before = parseText(old);
  const printed = print(document);
  if (!isMap(before.contents)) return printed;
  const kept = keepLayout(cleanText(old), print(before), printed);
  // Where the author's indentation is uneven, a mix of their lines and printed ones can mean something else.
  const reread = parseText(kept);
  const text = reread.errors.length === 0 && print(reread) === print(parseText(printed)) ? kept : printed;
  return old.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text;
}

/** A value as one line of YAML, for a message. */
export function inline(value: Value | undefined): string {
  if (value === undefined) return 'none';
  const document = parseText('');
  document.contents = nodeOf(value, inlineDepth);
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }).trim();
}
