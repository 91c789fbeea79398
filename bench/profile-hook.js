// Loaded into the service before its own code, so that a profile can cover one run and no start-up.
import { localProfiler } from './profile.js';

const profiler = localProfiler();
process.on('message', async (step) => process.send({ result: await profiler[step]() }));
process.channel.unref();
