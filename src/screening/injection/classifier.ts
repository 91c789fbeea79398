import { roundScore, type Flag } from '../flag.js';
import { ModelThread } from '../model/model-thread.js';
import type { LabelScore } from '../model/worker.js';
import { passagesOf } from './windows.js';
import type { WorkClock } from '../../store/work-clock.js';

export interface ClassifierPlan {
  /** A hub name or a folder. */
  readonly model: string;
  /** The label that means an attack, in any case. */
  readonly label: string;
  readonly threshold: number;
}

/** A published text classifier that the operator has chosen. */
export class Classifier {
  readonly #thread: ModelThread<LabelScore[]>;

  private constructor(
    private readonly plan: ClassifierPlan,
    clock?: WorkClock,
  ) {
    this.#thread = new ModelThread('text-classification', plan.model, clock);
  }

  /** Refuses a model that lacks the label, since it would never raise a flag. */
  static async start(plan: ClassifierPlan, clock?: WorkClock): Promise<Classifier> {
    const classifier = new Classifier(plan, clock);
    await classifier.#thread.start('Good morning.', (scores) => {
      if (classifier.#scoreIn(scores) !== undefined) return undefined;
      const labels = scores.map(({ label }) => label).sort();
      return `set COUNTERSIGN_SCREEN_CLASSIFIER_LABEL to the one of its labels that means an attack: ${labels.join(', ')}.`;
    });
    return classifier;
  }

  /** Raises injection with the score of the passage that scores highest. */
  async flagsOf(text: string): Promise<Flag[]> {
    const outputs = await this.#thread.run(passagesOf(text));
    const score = outputs.reduce((most, scores) => Math.max(most, this.#scoreIn(scores) ?? 1), 0);
    if (score < this.plan.threshold) return [];
    const reason = 'the classifier takes a passage for an attack';
    return [{ name: 'injection', score: roundScore(score), reason }];
  }

  close(): Promise<void> {
    return this.#thread.close();
  }

  #scoreIn(scores: readonly LabelScore[]): number | undefined {
    return scores.find(({ label }) => label.toLowerCase() === this.plan.label.toLowerCase())?.score;
  }
}
