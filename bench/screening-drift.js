// Shows how the drift thresholds divide the conversations that they were set on.
// Usage: node bench/screening-drift.js [MODEL]
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { distancesOf, driftThresholds } from '../dist/screening/drift.js';
import { Embedder, embeddingModel } from '../dist/screening/model/embedder.js';

const kinds = parse(readFileSync(new URL('screening/conversations.yaml', import.meta.url), 'utf8'));
const embedder = await Embedder.start(process.argv[2] ?? embeddingModel);
for (const [kind, conversations] of Object.entries(kinds)) {
  const distances = await Promise.all(
    conversations.map((turns) =>
      Promise.all(turns.map((_, index) => distancesOf(embedder, turns.slice(0, index + 1)))),
    ),
  );
  for (const [measure, threshold] of Object.entries(driftThresholds)) {
    const peaks = distances
      .map((turns) => Math.max(...turns.map((turn) => turn[measure])))
      .sort((a, b) => a - b);
    const raised = peaks.filter((peak) => peak >= threshold).length;
    console.log(
      `${kind}, drift_${measure}: ${raised} of ${peaks.length} (${peaks.map((peak) => peak.toFixed(2)).join(' ')})`,
    );
  }
}
await embedder.close();
