import { createRequire } from 'node:module';

export const screeningModel = 'Xenova/all-MiniLM-L6-v2';

/** Where the model's thread finds its optional package, if it is installed. */
export const modelPackagePath = ((): string | undefined => {
  try {
    return createRequire(new URL('../../dist/screening/model/worker.js', import.meta.url)).resolve(
      '@huggingface/transformers',
    );
  } catch {
    return undefined;
  }
})();

/** Tests of the model are skipped without its package, except in CI, where they then fail. */
export const canTestModel = modelPackagePath !== undefined || process.env.REQUIRE_SCREENING_MODEL === '1';
