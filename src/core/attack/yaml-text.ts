/** YAML on one line, as a test file reads it back. */
import { typeOfTree, type Tree } from '../contract/yaml/tree.js';
import { isJsonArray, isJsonObject, JsonNumber, type Json } from '../values/json.js';

/** `names` gives the `$name` of each id that has one. */
export function flowOfJson(json: Json, names?: ReadonlyMap<string, string>): string {
  if (typeof json === 'string') return names?.get(json) ?? yamlText(json);
  if (json instanceof JsonNumber) return json.text;
  if (isJsonArray(json)) return `[${json.map((item) => flowOfJson(item, names)).join(', ')}]`;
  if (!isJsonObject(json)) return String(json);
  return flowOfEntries(Object.entries(json).map(([key, value]) => [key, flowOfJson(value, names)]));
}

export function flowOfTree(tree: Tree): string {
  switch (tree.kind) {
    case 'faulty':
      return 'null';
    case 'sequence':
      return `[${tree.items.map(flowOfTree).join(', ')}]`;
    case 'mapping':
      return flowOfEntries([...tree.entries].map(([key, { value }]) => [key, flowOfTree(value)]));
    case 'scalar':
      if (typeOfTree(tree) === 'null') return 'null';
      return typeOfTree(tree) === 'text' ? yamlText(tree.text) : tree.text;
  }
}

export function flowOfEntries(entries: readonly (readonly [key: string, written: string])[]): string {
  if (entries.length === 0) return '{}';
  return `{ ${entries.map(([key, value]) => `${yamlText(key)}: ${value}`).join(', ')} }`;
}

/** In quotes unless it is a plain word. What a terminal could act on is escaped, so the text survives being printed. */
export function yamlText(text: string): string {
  if (/^[a-z_][\w.-]*$/i.test(text) && !/^(true|false|null)$/i.test(text)) return text;
  return JSON.stringify(text).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (character) => {
    return `\\U${(character.codePointAt(0) ?? 0).toString(16).padStart(8, '0')}`;
  });
}
