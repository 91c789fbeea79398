import { parentPort } from 'node:worker_threads';
import type { Job } from './job.js';
import { runJob } from './run-job.js';

parentPort?.on('message', (job: Job) => {
  parentPort?.postMessage(runJob(job));
});
