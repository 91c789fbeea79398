import type { Json } from '../../../../core/values/json.js';
import { invalid, objectWith, readFiles } from '../publish-request.js';
import type { PlaygroundRequest } from './job.js';

export const maxTrialBytes = 256 * 1024;

export function readPlaygroundRequest(body: Json | undefined): PlaygroundRequest {
  const {
    files,
    sample,
    trial,
    run_tests: runTests = false,
  } = objectWith(body, 'The body', ['files', 'sample', 'trial', 'run_tests']);
  if (trial !== undefined && (typeof trial !== 'string' || Buffer.byteLength(trial) > maxTrialBytes))
    throw invalid(`"trial" must be YAML text of at most ${maxTrialBytes} bytes.`);
  if (typeof runTests !== 'boolean') throw invalid('"run_tests" must be true or false.');
  return {
    files: readFiles(files),
    sample: sample === undefined ? undefined : readSample(sample),
    trial,
    runTests,
  };
}

function readSample(json: Json): PlaygroundRequest['sample'] {
  const { role, action } = objectWith(json, '"sample"', ['role', 'action']);
  if (typeof role !== 'string' || typeof action !== 'string')
    throw invalid('"sample" must name a "role" and an "action".');
  return { role, action };
}
