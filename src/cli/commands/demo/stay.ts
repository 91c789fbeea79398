import { setTimeout as sleep } from 'node:timers/promises';
import { linkLifetimeMinutes } from '../../../server/api/console/one-time-link.js';
import { visitor } from './cast.js';
import { startFilledDemo, type FilledDemo } from './filled-demo.js';

const trafficIntervalMs = 4_000;

/** Keeps the demo up, with a trickle of new traffic, until `signal`. */
export async function stayUp(port: number | undefined, signal: AbortSignal): Promise<void> {
  process.stdout.write('Playing four days of traffic through a throwaway service…\n');
  let demo: FilledDemo | undefined;
  try {
    demo = await startFilledDemo({ port, signal });
    process.stdout.write(await invitation(demo));
    for (;;) {
      await sleep(trafficIntervalMs, undefined, { signal });
      await demo.doRoutineWork();
    }
  } catch (error) {
    // Ctrl-C reaches PostgreSQL's programs too, so whatever is under way may fail in any way.
    if (!signal.aborted) throw error;
  } finally {
    await demo?.close();
  }
}

async function invitation(demo: FilledDemo): Promise<string> {
  const service = `--url ${demo.url} --data ${demo.dataDir}`;
  return `
Open the console as ${visitor.subject}, who holds every human role. The link works once, within ${linkLifetimeMinutes} minutes:

  ${await demo.signInLink()}

From another terminal, get a new link or ask a question:

  npx countersign console ${service}
  npx countersign denials ${service} --count-by rule

Ctrl-C stops it, and leaves nothing behind.
`;
}
