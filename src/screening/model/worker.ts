// Runs the embedding model, in the thread that `Embedder` starts.

export interface EmbeddingTask {
  /** The same in every task. */
  readonly model: { readonly nameOrPath: string; readonly isFolder: boolean };
  readonly text: string;
}

/** The little that is used of an optional package, whose own types a default install lacks. */
interface Transformers {
  pipeline: (task: 'feature-extraction', model: string, options: object) => Promise<Extractor>;
}
type Extractor = (text: string, options: object) => Promise<{ data: Float32Array }>;

const packageName = '@huggingface/transformers' as string;
let loading: Promise<Extractor> | undefined;

export async function embed({ model, text }: EmbeddingTask): Promise<Float32Array> {
  const extract = await (loading ??= load(model));
  return (await extract(text, { pooling: 'mean', normalize: true })).data;
}

async function load({ nameOrPath, isFolder }: EmbeddingTask['model']): Promise<Extractor> {
  const { pipeline } = (await import(packageName).catch((error: unknown) => {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_MODULE_NOT_FOUND') throw error;
    throw new Error(
      'it needs an optional package. Run `npm install --save-prod @huggingface/transformers@4`, or unset COUNTERSIGN_SCREEN_MODEL.',
    );
  })) as Transformers;
  return pipeline('feature-extraction', nameOrPath, {
    dtype: 'fp32',
    local_files_only: isFolder,
    // Decisions keep the other cores.
    session_options: { intraOpNumThreads: 1, interOpNumThreads: 1 },
  });
}
