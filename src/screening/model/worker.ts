// Runs the embedding model, off the thread that decides.
import { parentPort, workerData } from 'node:worker_threads';

export type Answer = { vector: Float32Array } | { error: string; missing: boolean };

/** The little that is used of an optional package, whose own types a default install lacks. */
interface Transformers {
  pipeline: (task: 'feature-extraction', model: string, options: object) => Promise<Extractor>;
}
type Extractor = (text: string, options: object) => Promise<{ data: Float32Array }>;

const packageName = '@huggingface/transformers' as string;
const { model, isFolder } = workerData as { model: string; isFolder: boolean };
let loading: Promise<Extractor> | undefined;

async function load(): Promise<Extractor> {
  const { pipeline } = (await import(packageName)) as Transformers;
  return pipeline('feature-extraction', model, {
    dtype: 'fp32',
    local_files_only: isFolder,
    // Decisions keep the other cores.
    session_options: { intraOpNumThreads: 1, interOpNumThreads: 1 },
  });
}

async function answer(text: string): Promise<Answer> {
  try {
    const extract = await (loading ??= load());
    return { vector: (await extract(text, { pooling: 'mean', normalize: true })).data };
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    return { error: message, missing: code === 'ERR_MODULE_NOT_FOUND' };
  }
}

parentPort?.on('message', (text: string | null) => {
  if (text === null) parentPort?.close();
  else void answer(text).then((result) => parentPort?.postMessage(result));
});
