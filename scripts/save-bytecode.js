// Runs a bundled command as `countersign` would, and saves all that V8 had compiled for it by the end.
import { writeFileSync } from 'node:fs';
import { bundleFor, bytecodeFileOf, runBundle } from '../dist/cli/bundle.js';

const file = bundleFor(process.argv[2]);
const script = runBundle(file);
process.on('exit', () => writeFileSync(bytecodeFileOf(file), script.createCachedData()));
