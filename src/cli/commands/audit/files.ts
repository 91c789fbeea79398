import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream, openSync, rmSync } from 'node:fs';
import { realpath, rename, stat } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { CountersignError } from '../../../core/error.js';
import type { Chunks } from '../../../core/log/bundle/lines.js';
import { stopSignals } from '../../process.js';

const maxSmallFileBytes = 64 * 1024;
/** `-` is standard input. */
export async function* readChunks(path: string): AsyncGenerator<Buffer> {
  try {
    yield* path === '-' ? process.stdin : createReadStream(path);
  } catch (error) {
    throw explained(error, `Cannot read ${path}`);
  }
}

export async function readSmallFile(path: string): Promise<Buffer> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of readChunks(path)) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > maxSmallFileBytes) {
      throw new CountersignError(
        'usage',
        `${path} is over ${maxSmallFileBytes} bytes, so it is no key or checkpoint.`,
      );
    }
  }
  return bytes;
}

/** The file gets its name only once it is complete and on disk. Until then, one of that name stays as it was. */
export async function writeWholeFile(path: string, chunks: Chunks): Promise<void> {
  const target = await realpath(path).catch(() => path);
  const partial = `${target}.${randomUUID().slice(0, 8)}.partial`;
  const onSignal = (signal: NodeJS.Signals): void => {
    rmSync(partial, { force: true });
    process.kill(process.pid, signal);
  };
  for (const signal of stopSignals) process.once(signal, onSignal);
  try {
    const existing = await stat(target).catch(() => undefined);
    // A pipe or a device is written to, not replaced.
    if (existing && !existing.isFile()) {
      await pipeline(chunks, createWriteStream(target));
      return;
    }
    // A stream opens its file later, which could be after a quick failure has been cleaned up.
    const fd = openSync(partial, 'wx', existing?.mode);
    await pipeline(chunks, createWriteStream(partial, { fd, flush: true }));
    await rename(partial, target);
  } catch (error) {
    rmSync(partial, { force: true });
    throw explained(error, `Cannot write ${path}`);
  } finally {
    for (const signal of stopSignals) process.off(signal, onSignal);
  }
}

function explained(error: unknown, what: string): unknown {
  if (!(error instanceof Error && 'syscall' in error)) return error;
  return new CountersignError('file', `${what} (${error.message.split(',', 1).join('')}).`);
}
