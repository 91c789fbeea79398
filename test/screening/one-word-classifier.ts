import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const vocabulary = ['[PAD]', '[UNK]', '[CLS]', '[SEP]', 'mutiny'];

function varint(value: number): Buffer {
  return value < 128 ? Buffer.of(value) : Buffer.concat([Buffer.of(128 | (value % 128)), varint(value >> 7)]);
}

/** A protocol buffer message, from pairs of a field's number and its value. */
function message(...fields: [number, number | string | Buffer][]): Buffer {
  return Buffer.concat(
    fields.flatMap(([field, value]) => {
      if (typeof value === 'number') return [varint(field * 8), varint(value)];
      const bytes = Buffer.from(value);
      return [varint(field * 8 + 2), varint(bytes.length), bytes];
    }),
  );
}

/** ONNX that gives each label the highest weight of any token: `SAFE` always 2, `ATTACK` 6 for the word "mutiny". */
function weights(): Buffer {
  const [float, int64] = [1, 7];
  const table = Float32Array.from(vocabulary.flatMap((token) => [2, token === 'mutiny' ? 6 : 0]));
  const matrix = (name: string, type: number, columns: string) => {
    const shape = message([1, message([2, 'batch'])], [1, message([2, columns])]);
    return message([1, name], [2, message([1, message([1, type], [2, shape])])]);
  };
  const axes = message([1, 'axes'], [8, 1], [20, 7]);
  const keepDimensions = message([1, 'keepdims'], [3, 0], [20, 2]);
  const graph = message(
    [1, message([1, 'table'], [1, 'input_ids'], [2, 'rows'], [4, 'Gather'])],
    [1, message([1, 'rows'], [2, 'logits'], [4, 'ReduceMax'], [5, axes], [5, keepDimensions])],
    [2, 'classifier'],
    [5, message([1, vocabulary.length], [1, 2], [2, float], [8, 'table'], [9, Buffer.from(table.buffer)])],
    [11, matrix('input_ids', int64, 'tokens')],
    [12, matrix('logits', float, 'labels')],
  );
  return message([1, 8], [7, graph], [8, message([2, 13])]);
}

/** Writes a whole text classifier, laid out as on a model hub, that knows one word. */
export function writeOneWordClassifier(folder: string): void {
  const files = {
    'config.json': { model_type: 'distilbert', id2label: { 0: 'SAFE', 1: 'ATTACK' } },
    'tokenizer_config.json': { model_max_length: 512, pad_token: '[PAD]', unk_token: '[UNK]' },
    'tokenizer.json': {
      added_tokens: [],
      normalizer: { type: 'Lowercase' },
      pre_tokenizer: { type: 'BertPreTokenizer' },
      post_processor: null,
      decoder: null,
      model: {
        type: 'WordPiece',
        unk_token: '[UNK]',
        continuing_subword_prefix: '##',
        vocab: Object.fromEntries(vocabulary.map((token, id) => [token, id])),
      },
    },
  };
  for (const [name, json] of Object.entries(files)) writeFileSync(join(folder, name), JSON.stringify(json));
  mkdirSync(join(folder, 'onnx'));
  writeFileSync(join(folder, 'onnx/model.onnx'), weights());
}
