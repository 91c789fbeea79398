/** The YAML file that pins a connector's operations. It is edited in place, so what its author added stays. */
import { Document, isMap, Pair, parseDocument, Scalar, YAMLMap, YAMLSeq, type Node } from 'yaml';
import { Report } from '../../../../core/contract/report.js';
import { objectIn } from '../../../../core/contract/sections/flat-schema.js';
import { jsonOfTree } from '../../../../core/contract/sections/input-schema.js';
import { parseFile } from '../../../../core/contract/yaml/parse-file.js';
import { typeOfTree } from '../../../../core/contract/yaml/tree.js';
import { canonicalJson } from '../../../../core/values/canonical.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../../../core/values/json.js';
import { stringifyJson } from '../../../../core/values/stringify.js';
import { own } from '../../../../core/values/value.js';
import { freeName, snakeCase } from '../names.js';
import { maxNameCharacters } from '../../../../core/contract/bounds.js';

/** The keys that the other system decides. All others are the author's. */
const pinnedKeys = ['description', 'tool', 'method', 'path', 'body', 'parameters', 'input_schema'] as const;

export interface OfferedOperation {
  readonly name: string;
  readonly pinned: Partial<Record<(typeof pinnedKeys)[number], Json>>;
  /** `stated` by the protocol, or only `hinted` by the server. */
  readonly readOnly?: 'stated' | 'hinted';
  /** What of it an agent cannot use. */
  readonly notes: readonly string[];
}

const invisible = /(?![\n\t])[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;
/** Marks a character in new text that is to be written as an escape. The library would write it as it is. */
const escapeMark = '\u{10FFFD}';

export class ConnectorFile {
  readonly #document: Document;
  readonly #pinned: JsonObject;
  readonly #actionNames: Set<string>;

  /** `text` is the file as it stands, or empty. */
  constructor(
    private readonly connector: string,
    settings: JsonObject,
    text: string,
  ) {
    const tree = parseFile('', { usedCharacters: 0 }, new Report([{ path: '', text }]));
    const json = objectIn(tree && jsonOfTree(tree));
    this.#pinned = objectIn(objectIn(own(objectIn(json.connectors), connector)).operations);
    this.#actionNames = new Set(Object.keys(objectIn(json.actions)));
    // Every scalar stays text, so no number of the author's passes through a double.
    this.#document = parseDocument(text, { schema: 'failsafe', uniqueKeys: false });
    if (!tree) {
      this.#document.contents = new YAMLMap();
      this.#document.commentBefore ??= [
        ' Written by `countersign connect`, which keeps your changes when it runs again.',
        ' It grants nothing. Descriptions are shown to models, so read them before you grant an action.',
      ].join('\n');
    }
    const map = this.#mapAt('connectors', connector);
    for (const [key, value] of Object.entries(settings)) if (!map.has(key)) map.set(key, nodeOf(value));
  }

  /** The operations that the file had when it was read. */
  get names(): string[] {
    return Object.keys(this.#pinned);
  }

  /** The pinned keys that differ from what is offered now. `undefined` if the operation is new. */
  changesOf({ name, pinned }: OfferedOperation): string[] | undefined {
    const before = own(this.#pinned, name);
    if (before === undefined) return undefined;
    return pinnedKeys.filter(
      (key) => canonicalJson(objectIn(before)[key] ?? null) !== canonicalJson(pinned[key] ?? null),
    );
  }

  pin(offered: OfferedOperation): void {
    const { name, pinned, readOnly } = offered;
    const changes = this.changesOf(offered);
    const map = this.#mapAt('connectors', this.connector, 'operations', name);
    for (const key of pinnedKeys.filter((each) => changes?.includes(each) ?? true)) {
      if (key === 'input_schema' && !changes) {
        if (readOnly === 'stated') map.set('read_only', nodeOf(true));
        map.set('result', nodeOf('whole'));
      }
      if (pinned[key] === undefined) map.delete(key);
      else map.set(key, nodeOf(pinned[key]));
    }
    if (changes) return;
    if (readOnly === 'hinted')
      map.commentBefore = ' The server says that this changes nothing. If you agree, add `read_only: true`.';
    const wanted = `${this.connector}_${snakeCase(name, 'tool').replace(/^tool_(?=\d)/, '')}`;
    const action = freeName(wanted.slice(0, maxNameCharacters), '', this.#actionNames, () => false);
    this.#mapAt('actions', action).set('forward', nodeOf(`${this.connector}.${name}`));
  }

  toString(): string {
    return this.#document
      .toString({ lineWidth: 0, doubleQuotedAsJSON: true })
      .replace(new RegExp(`${escapeMark}([\\da-f]{8})`, 'gu'), '\\U$1');
  }

  #mapAt(...path: string[]): YAMLMap {
    return path.reduce((outer, key) => {
      const found = outer.get(key);
      if (isMap(found)) return found;
      const inner = new YAMLMap();
      outer.set(nodeOf(key), inner);
      return inner;
    }, this.#document.contents as YAMLMap);
  }
}

/** A character that cannot be seen is written as an escape, so that a reviewer sees all that a model would. */
function nodeOf(json: Json): Node {
  if (isJsonArray(json)) {
    const list = new YAMLSeq();
    list.items = json.map(nodeOf);
    list.flow = json.every(isShort);
    return list;
  }
  if (isJsonObject(json)) {
    const map = new YAMLMap();
    map.items = Object.entries(json).map(([key, value]) => new Pair(nodeOf(key), nodeOf(value)));
    map.flow = map.items.length <= 4 && Object.values(json).every(isShort);
    return map;
  }
  if (typeof json !== 'string') return new Scalar(stringifyJson(json));
  const text = json.replace(
    invisible,
    (character) => escapeMark + (character.codePointAt(0) ?? 0).toString(16).padStart(8, '0'),
  );
  const at = { file: '', start: 0, end: 0 };
  const isText = typeOfTree({ kind: 'scalar', text, style: 'plain', at }) === 'text';
  const scalar = new Scalar(text);
  if (!isText || text !== json || text === '<<' || text !== text.trim()) scalar.type = Scalar.QUOTE_DOUBLE;
  return scalar;
}

function isShort(json: Json): boolean {
  return !isJsonArray(json) && !isJsonObject(json) && stringifyJson(json).length <= 30;
}
