import { ModelThread } from './model-thread.js';
import { similarity, unit } from './similarity.js';
import type { WorkClock } from '../../store/work-clock.js';

export const embeddingModel = 'Xenova/all-MiniLM-L6-v2';

/** A folder can have any name, so the model is known by its vector for this text, at one signed byte to a dimension. */
const fingerprintText = 'A second signature makes the payment valid.';
const fingerprintBytes =
  'zi8Vx9bbBuQ41UUyLQcH1/osNCYH1cb0OgDvWCXfORvt8wLzLf7s5SG46svPNxNJ4hEr3KMa4/UMA9zWMQS6IlAI+JGxCEvE/9vr9eQB9uDC1SDaKu+75xgXSCIrwgf0GBgmD/EW/wV2+OzFQeDoLlgrwn/ITSeQDgnFobm9EgDiPAPGFQDxMMUKA5lQQt0yyhkxZiXnRhrp5RcDIvcc/jElBS4m2xTjORvb/eAeEfwyNuUL7v/M2xsBzsf70RErxhvi5i0a9QpD9/3EDxdwFKMAEU9NQBC60eQF7PwIbAD32c9fvebt3QMvTgIfDiWZ/w89CzXgEDD+HNW8wFQSLd38GsnkBvsyGxlKKfvIXAfk4SbaCzfMZj4dTwIYEBj7NeAQ/h8T7t0FGigF/9XV3qzkDzcNrOW13wsWShYOmwDE4fHXA+wnxerbE/rNvPPX66uEC7kOz97BBVZ9CfLtKy/s4v4X9yHwB+u+DwYn0uni/RrgPh7iv/wnSPhRB3zK';
const fingerprint = unit(Float32Array.from(new Int8Array(Buffer.from(fingerprintBytes, 'base64'))));
const minFingerprintSimilarity = 0.98;

/** Turns texts into unit vectors. */
export class Embedder {
  private constructor(private readonly thread: ModelThread<Float32Array>) {}

  /** Refuses any model but the one that the thresholds were set for. */
  static async start(nameOrFolder: string, clock?: WorkClock): Promise<Embedder> {
    const thread = new ModelThread<Float32Array>('feature-extraction', nameOrFolder, clock);
    await thread.start(fingerprintText, (vector) =>
      similarity(vector, fingerprint) >= minFingerprintSimilarity
        ? undefined
        : `the thresholds are set for ${embeddingModel}, and this is another model.`,
    );
    return new Embedder(thread);
  }

  embed(texts: readonly string[]): Promise<Float32Array[]> {
    return this.thread.run(texts);
  }

  close(): Promise<void> {
    return this.thread.close();
  }
}
