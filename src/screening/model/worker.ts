// Runs one model, in the thread that `ModelThread` starts.
import { importOptional } from '../optional-package.js';

export interface ModelTask {
  /** The same in every task. */
  readonly model: {
    readonly kind: keyof typeof options;
    readonly nameOrPath: string;
    readonly isFolder: boolean;
  };
  readonly text: string;
}

export interface LabelScore {
  readonly label: string;
  readonly score: number;
}

/** The little that is used of an optional package, whose own types a default install lacks. */
interface Transformers {
  pipeline: (kind: string, model: string, options: object) => Promise<Pipeline>;
}
type Pipeline = (text: string, options: object) => Promise<{ data: Float32Array } | LabelScore[]>;

const options = {
  'feature-extraction': { pooling: 'mean', normalize: true },
  'text-classification': { top_k: null },
};

let loading: Promise<Pipeline> | undefined;

/** A vector, or the score of every label. */
export async function infer({ model, text }: ModelTask): Promise<Float32Array | LabelScore[]> {
  const run = await (loading ??= load(model));
  const output = await run(text, options[model.kind]);
  return Array.isArray(output) ? output : output.data;
}

async function load({ kind, nameOrPath, isFolder }: ModelTask['model']): Promise<Pipeline> {
  const { pipeline } = await importOptional<Transformers>(
    '@huggingface/transformers',
    'it needs an optional package. Run `npm install --save-prod @huggingface/transformers@4`.',
  );
  return pipeline(kind, nameOrPath, {
    dtype: 'fp32',
    local_files_only: isFolder,
    // Decisions keep the other cores.
    session_options: { intraOpNumThreads: 1, interOpNumThreads: 1 },
  });
}
