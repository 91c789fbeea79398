import { createRequire } from 'node:module';

export const screeningModel = 'Xenova/all-MiniLM-L6-v2';

/** Where screening's threads find an optional package, if it is installed. */
function pathOf(name: string): string | undefined {
  try {
    return createRequire(new URL('../../dist/screening/model/worker.js', import.meta.url)).resolve(name);
  } catch {
    return undefined;
  }
}

export const modelPackagePath = pathOf('@huggingface/transformers');

/** Tests of an optional package are skipped without it, except in CI, where they then fail. */
const isRequired = process.env.REQUIRE_SCREENING_MODEL === '1';
export const canTestModel = isRequired || modelPackagePath !== undefined;
export const canTestImages = isRequired || ['sharp', 'tesseract.js', '@tesseract.js-data/eng'].every(pathOf);
