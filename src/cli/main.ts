#!/usr/bin/env node
import { bundleFor, runBundle } from './bundle.js';

const bundle = bundleFor(process.argv[2]);
if (bundle === undefined) await (await import('./program.js')).runProgram();
else runBundle(bundle);
