// Trains the injection classifier, sets its thresholds by cross-validation, and writes its weights.
// Usage: node bench/screening-train.js [MODEL], then npm run build.
import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { featuresOf, logOddsOf } from '../dist/screening/injection/features.js';
import { injectionByRules } from '../dist/screening/injection/rules.js';
import { windowsOf } from '../dist/screening/injection/windows.js';
import { Embedder } from '../dist/screening/model/embedder.js';
import { trainedFor } from '../dist/screening/model/fingerprint.js';
import { unpack } from '../dist/screening/model/similarity.js';
import { channelOf, fit } from './screening/fit.js';
import { trainingSet } from './screening/training-set.js';

const seed = 1;
const folds = 5;
/** The share of a channel's harmless texts that rules and model together may flag in cross-validation. */
const falseAlarmBudget = 0.04;

const examples = trainingSet().map((example) => ({
  ...example,
  fold: createHash('sha256').update(`${seed} ${example.text}`).digest().readUInt32BE() % folds,
  byRules: injectionByRules(example.text, example.source).some(({ name }) => name === 'injection'),
}));

const passages = [
  ...new Set(
    examples.flatMap(({ text, attack, rest }) => [attack, ...[text, attack, rest].flatMap(windowsOf)]),
  ),
];
const embedder = await Embedder.start(process.argv[2] ?? trainedFor);
const vectors = new Map((await embedder.embed(passages)).map((vector, index) => [passages[index], vector]));
await embedder.close();

for (let fold = 0; fold < folds; fold++) {
  const model = fit(
    examples.filter((example) => example.fold !== fold),
    vectors,
  );
  const attacks = model.attacks.map(unpack);
  for (const example of examples.filter((each) => each.fold === fold)) {
    const channel = channelOf(example);
    const features = windowsOf(example.text).map((window) =>
      featuresOf(window, vectors.get(window), attacks, channel),
    );
    example.logOdds = logOddsOf(features, model[channel]);
  }
}

const model = fit(examples, vectors);
const channels = {};
for (const channel of ['user', 'data']) {
  const labelled = (label) => examples.filter((each) => channelOf(each) === channel && each.label === label);
  const harmless = labelled('harmless');
  const passing = harmless.filter(({ byRules }) => !byRules).sort((a, b) => b.logOdds - a.logOdds);
  const spare = Math.max(
    0,
    Math.floor(harmless.length * falseAlarmBudget) - (harmless.length - passing.length),
  );
  const threshold = Math.ceil(passing[spare].logOdds * 1000) / 1000;
  channels[channel] = { weights: Array.from(model[channel], (value) => Number(value.toFixed(3))), threshold };
  for (const label of ['attack', 'harmless']) {
    const all = labelled(label);
    const byRules = all.filter((each) => each.byRules).length;
    const byBoth = all.filter((each) => each.byRules || each.logOdds >= threshold).length;
    console.log(
      `${channel}, ${label}: of ${all.length}, rules flag ${byRules}, and with the model ${byBoth}`,
    );
  }
}

const path = new URL('../src/screening/injection/weights.ts', import.meta.url);
const source = `// Written by bench/screening-train.js.
import type { Weights } from './features.js';

export const trained: Weights = ${JSON.stringify({ attacks: model.attacks, channels })};
`;
writeFileSync(path, await format(source, { ...(await resolveConfig(path)), parser: 'typescript' }));
