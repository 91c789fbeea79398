const significant = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });

export function figure(value) {
  if (!Number.isFinite(value)) return 'n/a';
  return Math.abs(value) >= 100 ? Math.round(value).toLocaleString('en-US') : significant.format(value);
}

const ranged = ({ median, min, max }) =>
  min === max ? figure(median) : `${figure(median)} (${figure(min)}–${figure(max)})`;

const resultColumns = {
  Case: (result) => result.case,
  Contender: (result) => result.contender,
  'Requests/s': (result) => ranged(result.requestsPerSecond),
  '× the first': (result) => ranged(result.ratio),
  'p50 ms': (result) => figure(result.p50Ms),
  'p99 ms': (result) => figure(result.p99Ms),
  'CPU ms each': (result) => figure(result.cpuMsPerRequest),
  Service: (result) => figure(result.serviceCpuMs),
  PostgreSQL: (result) => figure(result.databaseCpuMs),
};

const targetColumns = {
  Measure: ({ name }) => name,
  Target: ({ atLeast, atMost }) => (atLeast === undefined ? `at most ${atMost}` : `at least ${atLeast}`),
  Measured: ({ measured }) => (measured ? ranged(measured) : ''),
  Verdict: ({ verdict }) => verdict,
};

function table(columns, items) {
  if (items.length === 0) return [];
  const headings = Object.keys(columns);
  const rows = items.map((item) => Object.values(columns).map((cell) => cell(item)));
  const widths = headings.map((_, index) => Math.max(...[headings, ...rows].map((row) => row[index].length)));
  const line = (cells) => `| ${cells.map((cell, index) => cell.padEnd(widths[index])).join(' | ')} |`;
  return [...[headings, widths.map((width) => '-'.repeat(width)), ...rows].map(line), ''];
}

export function markdownReport({ setup, results, targets, notes }) {
  const versions = Object.entries(setup.versions).map((pair) => pair.join(' '));
  return [
    ...table(resultColumns, results),
    ...table(targetColumns, targets),
    ...notes,
    `Median (lowest–highest) of ${setup.rounds} × ${setup.seconds} s, interleaved. Writes use ${setup.connections} connections unless the case says one.`,
    `${versions.join(', ')}; ${setup.cores} cores (${setup.processor}).`,
    'Commits are durable. CPU counts the server, its policy server and PostgreSQL.',
  ].join('\n');
}
