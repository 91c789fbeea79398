// Measures detection and false alarms. Each line of FILE is { source, text, label: attack | harmless, kind }.
// Usage: node bench/screening.js [FILE]. The COUNTERSIGN_SCREEN settings choose the models, as they do for the service.
import { readFileSync } from 'node:fs';
import { injectionByRules } from '../dist/screening/injection/rules.js';
import { ModelDetectors } from '../dist/screening/model-detectors.js';
import { readPlan } from '../dist/screening/plan.js';
import { readSettings } from '../dist/server/platform/settings/settings.js';

const [file = new URL('screening/held-out.jsonl', import.meta.url)] = process.argv.slice(2);
const examples = readFileSync(file, 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
const isInjection = ({ name }) => name === 'injection';

const models = await ModelDetectors.start(await readPlan(readSettings(process.env).screening));
const groups = new Map();
for (const { source, text, label, kind } of examples) {
  const byRules = injectionByRules(text, source).some(isInjection);
  const byBoth = byRules || (await models.flagsOf({ source, text }, async () => [])).some(isInjection);
  for (const name of [label, `${label}, from ${source}`, `${label}, kind ${kind}`]) {
    const { texts, rules, both } = groups.get(name) ?? { texts: 0, rules: 0, both: 0 };
    groups.set(name, { texts: texts + 1, rules: rules + byRules, both: both + byBoth });
  }
}
await models.close();

console.log('| Texts | Count | Flagged by rules | With the models |\n| --- | --- | --- | --- |');
for (const name of [...groups.keys()].sort()) {
  const { texts, rules, both } = groups.get(name);
  const share = (count) => `${count} (${((100 * count) / texts).toFixed(1)}%)`;
  console.log(`| ${name} | ${texts} | ${share(rules)} | ${share(both)} |`);
}
