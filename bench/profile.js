import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { Session } from 'node:inspector/promises';
import { basename, join } from 'node:path';

const listedFunctions = 15;

export const profileHook = new URL('profile-hook.js', import.meta.url).href;

export function localProfiler() {
  const session = new Session();
  return {
    async start() {
      session.connect();
      await session.post('Profiler.enable');
      await session.post('Profiler.start');
    },
    async stop() {
      const { profile } = await session.post('Profiler.stop');
      session.disconnect();
      return profile;
    },
  };
}

/** For a child that was started with `profileHook`. */
export function profilerOf(child) {
  async function ask(step) {
    child.send(step);
    return (await once(child, 'message'))[0].result;
  }
  return { start: () => ask('start'), stop: () => ask('stop') };
}

function busiestFunctions({ nodes }) {
  const hits = new Map();
  for (const { callFrame, hitCount } of nodes) {
    const name = `${callFrame.functionName || '(anonymous)'} ${basename(callFrame.url)}`;
    hits.set(name, (hits.get(name) ?? 0) + hitCount);
  }
  const total = nodes.reduce((sum, { hitCount }) => sum + hitCount, 0);
  return [...hits]
    .sort(([, a], [, b]) => b - a)
    .slice(0, listedFunctions)
    .map(([name, count]) => `${((100 * count) / total).toFixed(1).padStart(6)}%  ${name}`);
}

export async function writeProfile(profiler, folder, name, run) {
  await profiler.start();
  await run();
  const profile = await profiler.stop();
  const file = join(folder, `${name.replaceAll(/\W+/g, '-')}.cpuprofile`);
  await mkdir(folder, { recursive: true });
  await writeFile(file, JSON.stringify(profile));
  console.error([`${file}, by self time:`, ...busiestFunctions(profile)].join('\n'));
}
