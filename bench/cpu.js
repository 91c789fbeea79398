import { existsSync, readdirSync, readFileSync } from 'node:fs';

/** Linux reports process times in hundredths of a second, whatever its own tick. */
const tickMs = 10;

function readProcess(pid) {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const ownAndReapedTicks = fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0);
    return [{ pid, parent: Number(fields[1]), cpuMs: ownAndReapedTicks * tickMs }];
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return [];
    throw error;
  }
}

/** CPU time used so far by these processes and their children. NaN where there is no /proc. */
export function cpuMsOf(pids) {
  if (!existsSync('/proc/self/stat')) return NaN;
  return readdirSync('/proc')
    .map(Number)
    .filter(Number.isInteger)
    .flatMap(readProcess)
    .filter(({ pid, parent }) => pids.includes(pid) || pids.includes(parent))
    .reduce((sum, { cpuMs }) => sum + cpuMs, 0);
}

/** `VmRSS` is the resident memory now, and `VmHWM` the most that it has been. */
export function memoryMb(pid, field) {
  const status = readFileSync(`/proc/${pid}/status`, 'latin1');
  return (Number(new RegExp(`^${field}:\\s*(\\d+) kB`, 'm').exec(status)?.[1]) * 1024) / 1e6;
}
