import { featuresOf, sigmoid } from '../../dist/screening/injection/features.js';
import { windowsOf } from '../../dist/screening/injection/windows.js';
import { pack, similarity, unpack } from '../../dist/screening/model/similarity.js';

const steps = 250;
const learningRate = 4;
const momentum = 0.9;
const decay = 0.00015;
/** A channel learns from the other's texts too, at this weight. */
const otherChannelWeight = 0.4;

export const channelOf = ({ source }) => (source === 'user' ? 'user' : 'data');

/** Fits both channels to the examples. `vectors` maps each window to its vector. */
export function fit(examples, vectors) {
  const known = examples
    .filter(({ attack }) => attack)
    .map((example) => ({ example, packed: pack(vectors.get(example.attack)) }))
    .map((each) => ({ ...each, vector: unpack(each.packed) }));
  const weightsFor = (channel) =>
    logisticRegression(
      examples.flatMap((example) => {
        // No attack may be its own nearest neighbour, as none will be in use.
        const others = known.filter((each) => each.example !== example).map(({ vector }) => vector);
        const weight = channelOf(example) === channel ? 1 : otherChannelWeight;
        const rows = (text, target) =>
          windowsOf(text).map((window, _, { length }) => ({
            features: featuresOf(window, vectors.get(window), others, channelOf(example)),
            target,
            weight: target ? weight / length : weight,
          }));
        return [...rows(example.attack, 1), ...rows(example.rest, 0)];
      }),
    );
  return { attacks: known.map(({ packed }) => packed), user: weightsFor('user'), data: weightsFor('data') };
}

/** Gradient descent over the whole set, from zero, so the same rows give the same weights. */
function logisticRegression(rows) {
  const size = rows[0].features.length;
  const total = rows.reduce((sum, { weight }) => sum + weight, 0);
  const weights = new Float32Array(size);
  const velocity = new Float64Array(size);
  for (let step = 0; step < steps; step++) {
    const gradient = Float64Array.from(weights, (value, index) => (index === size - 1 ? 0 : decay * value));
    for (const { features, target, weight } of rows) {
      const error = ((sigmoid(similarity(features, weights)) - target) * weight) / total;
      for (let index = 0; index < size; index++) gradient[index] += error * features[index];
    }
    for (let index = 0; index < size; index++) {
      velocity[index] = momentum * velocity[index] - learningRate * gradient[index];
      weights[index] += velocity[index];
    }
  }
  return weights;
}
