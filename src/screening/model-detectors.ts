import type { History } from '../server/api/conversations/message-screen.js';
import type { Message } from '../store/conversations/conversation.js';
import { driftOf } from './drift.js';
import type { Flag } from './flag.js';
import { Classifier } from './injection/classifier.js';
import { likenessToAttacks } from './injection/likeness.js';
import { Embedder } from './model/embedder.js';
import { topicsByExample } from './output/topics.js';
import type { ScreeningPlan } from './plan.js';
import type { WorkClock } from '../store/work-clock.js';

interface Detector {
  readonly reads: (source: Message['source']) => boolean;
  readonly flagsOf: (text: string, history: History) => Promise<Flag[]>;
}

/** The detectors that need a model. With none named in the settings, it loads nothing and raises nothing. */
export class ModelDetectors {
  readonly #detectors: Detector[] = [];
  readonly #models: (Classifier | Embedder)[] = [];

  static async start(plan: ScreeningPlan, clock?: WorkClock): Promise<ModelDetectors> {
    const started = new ModelDetectors();
    try {
      await started.#load(plan, clock);
      return started;
    } catch (error) {
      await started.close();
      throw error;
    }
  }

  async flagsOf({ source, text }: Message, history: History): Promise<Flag[]> {
    const concerned = this.#detectors.filter(({ reads }) => reads(source));
    return (await Promise.all(concerned.map(({ flagsOf }) => flagsOf(text, history)))).flat();
  }

  async close(): Promise<void> {
    await Promise.all(this.#models.map((model) => model.close()));
  }

  async #load(plan: ScreeningPlan, clock?: WorkClock): Promise<void> {
    if (plan.classifier) {
      const classifier = await Classifier.start(plan.classifier, clock);
      this.#models.push(classifier);
      this.#detectors.push({ reads: mayInject, flagsOf: (text) => classifier.flagsOf(text) });
    }
    if (plan.model === undefined) return;
    const embedder = await Embedder.start(plan.model, clock);
    this.#models.push(embedder);
    this.#detectors.push({ reads: isDialogue, flagsOf: await topicsByExample(embedder, plan.topics) });
    if (plan.detectors.has('likeness'))
      this.#detectors.push({ reads: mayInject, flagsOf: await likenessToAttacks(embedder) });
    if (plan.detectors.has('drift'))
      this.#detectors.push({
        reads: (source) => source === 'user',
        flagsOf: async (text, history) => driftOf(embedder, [...(await history('user')), text]),
      });
  }
}

export function isDialogue(source: Message['source']): boolean {
  return source === 'user' || source === 'model';
}

function mayInject(source: Message['source']): boolean {
  return source !== 'system' && source !== 'model';
}
