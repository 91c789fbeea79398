import { figure } from './report.js';

const titles = { allowed: 'Allowed', 'hot-quote': 'One hot quote', denied: 'Denied' };
const labels = {
  countersign: 'Countersign',
  baseline: 'Hand-written baseline',
  tuned: 'Tuned baseline',
  opa: 'Baseline asking OPA',
  cerbos: 'Baseline asking Cerbos',
};
const [width, margin, barStart, barSpan, rowHeight, barHeight] = [720, 24, 184, 390, 24, 16];

// It paints its own background, so it stays legible where the page's theme is not the system's.
const style = `
  text { font: 13px system-ui, sans-serif; fill: #1f2328 }
  .title { font-size: 16px } .title, .strong { font-weight: 600 } .soft { fill: #59636e }
  .page { fill: #fff } .bar { fill: #afb8c1 } .ours { fill: #3b82f6 } path { stroke: #1f2328 }
  @media (prefers-color-scheme: dark) {
    text { fill: #f0f6fc } .soft { fill: #9198a1 } .page { fill: #0d1117 } .bar { fill: #59636e } path { stroke: #f0f6fc }
  }`;

const text = (x, y, kind, words) => `<text x="${x}" y="${y}" class="${kind}">${words}</text>`;

function row({ contender, requestsPerSecond: { median, min, max }, ratio }, y, xOf) {
  const ours = contender === 'countersign';
  const top = y - barHeight + 4;
  return [
    text(margin, y, ours ? 'strong' : 'soft', labels[contender]),
    `<rect x="${barStart}" y="${top}" width="${xOf(median) - barStart}" height="${barHeight}" rx="2" class="${ours ? 'ours' : 'bar'}"/>`,
    `<path d="M${xOf(min)} ${top + barHeight / 2}H${xOf(max)}"/>`,
    text(xOf(max) + 8, y, ours ? 'strong' : 'soft', `${figure(median)} (${ratio.median.toFixed(2)}×)`),
  ];
}

export const chartedCases = Object.keys(titles);

/** The rates of the main comparison, on one scale. */
export function svgChart({ setup, results }) {
  const shown = results.filter((result) => chartedCases.includes(result.case));
  const highest = Math.max(...shown.map((result) => result.requestsPerSecond.max));
  const xOf = (rate) => Math.round(barStart + (rate / highest) * barSpan);
  const title = `Payment requests per second, at ${setup.connections} connections`;
  const method = `Medians of ${setup.rounds} rounds on ${setup.cores} cores, and of each round’s ratio to the baseline. Lines span the rounds.`;
  const parts = [text(margin, 36, 'title', title), text(margin, 56, 'soft', method)];
  let y = 56;
  for (const name of new Set(shown.map((result) => result.case))) {
    parts.push(text(margin, (y += rowHeight * 1.5), 'strong', titles[name]));
    for (const result of shown.filter((each) => each.case === name))
      parts.push(...row(result, (y += rowHeight), xOf));
  }
  const height = y + margin;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img">`,
    `<title>${title}</title>`,
    `<style>${style}\n</style>`,
    `<rect width="${width}" height="${height}" rx="8" class="page"/>`,
    ...parts,
    '</svg>\n',
  ].join('\n');
}
