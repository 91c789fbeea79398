import { parentPort } from 'node:worker_threads';
import { inspect, type Inspection } from './inspect.js';

parentPort?.on('message', (inspection: Inspection) => {
  parentPort?.postMessage(inspect(inspection));
});
