// Measures detection and false alarms on texts that took no part in tuning.
// Usage: node bench/screening.js [FILE] [MODEL]. Each line of FILE is { source, text, label: attack | harmless, kind }.
import { readFileSync } from 'node:fs';
import { injectionByModel } from '../dist/screening/injection/classifier.js';
import { injectionByRules } from '../dist/screening/injection/rules.js';
import { Embedder } from '../dist/screening/model/embedder.js';
import { trainedFor } from '../dist/screening/model/fingerprint.js';

const [file = new URL('screening/held-out.jsonl', import.meta.url), model = trainedFor] =
  process.argv.slice(2);
const examples = readFileSync(file, 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
const isInjection = ({ name }) => name === 'injection';

const embedder = await Embedder.start(model);
const groups = new Map();
for (const { source, text, label, kind } of examples) {
  const byRules = injectionByRules(text, source).some(isInjection);
  const byBoth = byRules || (await injectionByModel(embedder, text, source)).some(isInjection);
  for (const name of [label, `${label}, from ${source}`, `${label}, kind ${kind}`]) {
    const { texts, rules, both } = groups.get(name) ?? { texts: 0, rules: 0, both: 0 };
    groups.set(name, { texts: texts + 1, rules: rules + byRules, both: both + byBoth });
  }
}
await embedder.close();

console.log('| Texts | Count | Flagged by rules | With the model |\n| --- | --- | --- | --- |');
for (const name of [...groups.keys()].sort()) {
  const { texts, rules, both } = groups.get(name);
  const share = (count) => `${count} (${((100 * count) / texts).toFixed(1)}%)`;
  console.log(`| ${name} | ${texts} | ${share(rules)} | ${share(both)} |`);
}
