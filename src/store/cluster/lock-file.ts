/** postmaster.pid outlives a crash or a power cut, and by the next start its process id may be anybody's. */
import { spawnSync } from 'node:child_process';
import { closeSync, fstatSync, openSync, readFileSync, rmSync, writeSync } from 'node:fs';
import { uptime } from 'node:os';

/** No process has this id. */
const nobody = String(2 ** 31 - 1);
/** A server that is starting fills its file well within this time. */
const fillTimeMs = 5000;

export interface LockFile {
  readonly pid: number;
  /** Only postmaster.pid has one. */
  readonly status: string | undefined;
}

export function readLockFile(path: string): LockFile | undefined {
  try {
    const lines = readFileSync(path, 'utf8').split('\n');
    return { pid: Number(lines[0]), status: lines[7]?.trim() };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

/** The arguments of a live process, separated by spaces. Empty for a dead one, and undefined if that cannot be told. */
export function commandOf(pid: number): string | undefined {
  if (process.platform !== 'linux') {
    const ps = spawnSync('ps', ['-ww', '-o', 'command=', '-p', String(pid)], { encoding: 'utf8' });
    return ps.error ? undefined : ps.stdout.trim();
  }
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ');
  } catch (error) {
    return ['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code ?? '') ? '' : undefined;
  }
}

/**
 * PostgreSQL takes any live process of its user for the file's owner. If that is no server, the id is replaced and
 * the rest is kept, so that PostgreSQL still refuses to start while a backend of the dead server is at work.
 */
export function disownIfStale(path: string, isOurServer: (command: string) => boolean): void {
  let file: number;
  try {
    // Through one handle, so that the file of a server that starts meanwhile is left alone.
    file = openSync(path, 'r+');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return;
    throw error;
  }
  try {
    const [first = '', ...rest] = readFileSync(file, 'utf8').split('\n');
    const ageMs = Date.now() - fstatSync(file).mtimeMs;
    // A server in single-user mode writes its id with a minus.
    if (!/^-?[1-9]\d*$/.test(first)) {
      if (ageMs > fillTimeMs) rmSync(path, { force: true });
    } else if (first !== nobody && !mayOwn(commandOf(Math.abs(Number(first))), ageMs, isOurServer)) {
      writeSync(file, [nobody, ...rest].join('\n'), 0);
    }
  } finally {
    closeSync(file);
  }
}

function mayOwn(
  command: string | undefined,
  ageMs: number,
  isOurServer: (command: string) => boolean,
): boolean {
  if (command === undefined || isOurServer(command)) return true;
  // A server's children call themselves `postgres: …`.
  if (!/(^|\/)(postgres|postmaster)( |$)/.test(command)) return false;
  // Somebody may have started this one on the folder by hand, but not before the machine booted.
  return ageMs < uptime() * 1000 && !command.includes('unix_socket_directories=/tmp/countersign-');
}
