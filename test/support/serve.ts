import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

export const cliPath = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** Runs the built `countersign serve`. */
export function spawnServe(args: string[], env: Record<string, string> = {}) {
  const child = spawn(process.execPath, [cliPath, 'serve', ...args], {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let stdout = '';
  let stderr = '';
  child.stdout.setEncoding('utf8').on('data', (text: string) => (stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr += text));
  const exited = once(child, 'close').then(([code]) => code as number | null);

  return {
    exited,
    stdout: () => stdout,
    stderr: () => stderr,
    /** Resolves to the printed address. */
    listening: async (): Promise<string> => {
      for (;;) {
        const url = /listening on (\S+)\n/.exec(stdout)?.[1];
        if (url) return url;
        const event = await Promise.race([once(child.stdout, 'data'), exited]);
        if (!Array.isArray(event)) throw new Error(`serve exited with ${String(event)}:\n${stderr}`);
      }
    },
    kill: (signal: NodeJS.Signals = 'SIGKILL') => {
      child.kill(signal);
      return exited;
    },
  };
}
