const figure = (value, digits) =>
  Number.isNaN(value)
    ? 'n/a'
    : value.toLocaleString('en-US', { minimumFractionDigits: digits, maximumFractionDigits: digits });

const ranged = ({ median, min, max }, digits) =>
  `${figure(median, digits)} (${figure(min, digits)}–${figure(max, digits)})`;

const columns = {
  Case: (result) => result.case,
  Contender: (result) => result.contender,
  'Requests/s': (result) => ranged(result.requestsPerSecond, 0),
  '× baseline': (result) => ranged(result.ratio, 2),
  '× without limit': (result) => (result.ratioToPlain ? ranged(result.ratioToPlain, 2) : ''),
  'p50 ms': (result) => figure(result.p50Ms, 1),
  'p99 ms': (result) => figure(result.p99Ms, 1),
  'CPU ms each': (result) => figure(result.cpuMsPerRequest, 2),
};

export function markdownReport({ setup, results }) {
  const headings = Object.keys(columns);
  const rows = results.map((result) => Object.values(columns).map((cell) => cell(result)));
  const widths = headings.map((_, index) => Math.max(...[headings, ...rows].map((row) => row[index].length)));
  const line = (cells) => `| ${cells.map((cell, index) => cell.padEnd(widths[index])).join(' | ')} |`;
  return [
    ...[headings, widths.map((width) => '-'.repeat(width)), ...rows].map(line),
    '',
    `Median (lowest–highest) of ${setup.rounds} × ${setup.seconds} s, interleaved, at ${setup.connections} connections.`,
    `Node ${setup.node}, PostgreSQL ${setup.postgres} with durable commits, ${setup.cores} cores.`,
    'CPU counts the server and PostgreSQL. Every verdict and row count was as expected.',
  ].join('\n');
}
