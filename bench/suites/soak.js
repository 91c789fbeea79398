import { existsSync } from 'node:fs';
import { startCountersign } from '../contenders/countersign.js';
import { memoryMb } from '../cpu.js';
import { applyLoad } from '../load.js';
import { checkRows } from '../measure.js';
import { figure } from '../report.js';
import { startRig } from '../rig.js';
import { judge } from '../targets.js';

const sampleIntervalMs = 1000;
const sliceSeconds = 5;
const maxPeakMb = 300;
/** What counts as flat. */
const maxSlopeMbPerMinute = 1;

/** By least squares. */
function slopeMbPerMinute(samples) {
  const mean = (valueOf) => samples.reduce((sum, sample) => sum + valueOf(sample), 0) / samples.length;
  const middle = mean(({ seconds }) => seconds);
  return (
    (60 * mean(({ seconds, rssMb }) => (seconds - middle) * rssMb)) /
    mean(({ seconds }) => (seconds - middle) ** 2)
  );
}

export async function run(context) {
  if (process.platform !== 'linux')
    return { notes: ['Skipped soak: it reads memory from /proc, which needs Linux.'] };
  const { soakSeconds } = context.options;
  const rig = await startRig(context);
  const server = await startCountersign(rig, 'countersign');
  const [pid] = server.pids;
  const loads = ['allowed', 'denied'].map((name) => rig.loadOf(name));
  const rowsBefore = await rig.database.one(server.rowCounts);

  const startMs = performance.now();
  const elapsedSeconds = () => (performance.now() - startMs) / 1000;
  const [samples, slices, promised] = [[], [], { payments: 0, logged: 0 }];
  const sampler = setInterval(() => {
    // A service that has died fails the load, which reports it.
    if (existsSync(`/proc/${pid}`))
      samples.push({ seconds: elapsedSeconds(), rssMb: memoryMb(pid, 'VmRSS') });
  }, sampleIntervalMs);
  try {
    while (elapsedSeconds() < soakSeconds) {
      context.signal.throwIfAborted();
      const load = loads[slices.length % loads.length];
      const seconds = Math.min(sliceSeconds, soakSeconds - elapsedSeconds());
      const { answered, elapsedMs } = await applyLoad({ port: server.port, ...load, seconds });
      slices.push({ case: load.name, requestsPerSecond: (answered / elapsedMs) * 1000 });
      promised.logged += answered;
      if (load.status === 200) promised.payments += answered;
    }
  } finally {
    clearInterval(sampler);
  }
  const peakMb = memoryMb(pid, 'VmHWM');
  checkRows(server, rowsBefore, await rig.database.one(server.rowCounts), promised);

  const slope = slopeMbPerMinute(samples.slice(samples.length >> 1));
  const single = (value) => (Number.isFinite(value) ? { median: value, min: value, max: value } : undefined);
  return {
    targets: [
      judge(`soak of ${soakSeconds} s: peak RSS, MB`, single(peakMb), { atMost: maxPeakMb }),
      judge(`soak of ${soakSeconds} s: RSS slope in the second half, MB/min`, single(slope), {
        atMost: maxSlopeMbPerMinute,
      }),
    ],
    notes: [`soak: ${figure(promised.logged)} decisions, ${figure(promised.logged / soakSeconds)} a second.`],
    details: { soak: { peakMb, slopeMbPerMinute: slope, samples, slices } },
  };
}
