import { CountersignError } from '../core/error.js';
import type { ScreeningSettings } from '../server/platform/settings/settings.js';
import type { ClassifierPlan } from './injection/classifier.js';
import { readTopics } from './output/read-topics.js';
import type { Topic } from './output/topics.js';

const detectors = ['injection', 'likeness', 'drift', 'documents', 'redaction', 'leak', 'topics'] as const;
export type Detector = (typeof detectors)[number];

const needModel: readonly Detector[] = ['likeness', 'drift', 'topics'];

/** What screening is to do. */
export interface ScreeningPlan {
  readonly detectors: ReadonlySet<Detector>;
  /** Absent if no detector that is on would use it. */
  readonly model: string | undefined;
  readonly classifier: ClassifierPlan | undefined;
  readonly topics: readonly Topic[];
  readonly refusal: string;
}

/** Refuses settings under which a detector that was asked for could not run. */
export async function readPlan(settings: ScreeningSettings): Promise<ScreeningPlan> {
  const { model, topicsFile, refusal = "Sorry, I can't help with that." } = settings;
  const on = new Set(readDetectors(settings));
  const topics = on.has('topics') && topicsFile !== undefined ? await readTopics(topicsFile) : [];
  const lacking = model === undefined && (['likeness', 'drift'] as const).find((name) => on.has(name));
  if (lacking) throw invalid(`The detector ${lacking} needs COUNTERSIGN_SCREEN_MODEL.`);
  if (model === undefined && topics.some(({ examples }) => examples.length > 0))
    throw invalid('A topic with "examples" needs COUNTERSIGN_SCREEN_MODEL.');
  return {
    detectors: on,
    model: needModel.some((name) => on.has(name)) ? model : undefined,
    classifier: on.has('injection') ? readClassifier(settings) : undefined,
    topics,
    refusal,
  };
}

function readClassifier({
  classifier,
  classifierLabel,
  classifierThreshold,
}: ScreeningSettings): ClassifierPlan | undefined {
  if (classifier === undefined) {
    if ((classifierLabel ?? classifierThreshold) === undefined) return undefined;
    throw invalid('A label or a threshold needs COUNTERSIGN_SCREEN_CLASSIFIER.');
  }
  const threshold = Number(classifierThreshold ?? 0.5);
  if (!(threshold > 0 && threshold <= 1))
    throw invalid('COUNTERSIGN_SCREEN_CLASSIFIER_THRESHOLD must be above 0 and at most 1, such as 0.9.');
  return { model: classifier, label: classifierLabel ?? 'injection', threshold };
}

function readDetectors({ detectors: text, model }: ScreeningSettings): Detector[] {
  if (text === undefined)
    return detectors.filter((name) => name !== 'likeness' && (name !== 'drift' || model !== undefined));
  if (text.toLowerCase() === 'off') return [];
  return (text.toLowerCase().match(/[^\s,]+/g) ?? ['']).map((name) => {
    const detector = detectors.find((known) => known === name);
    if (detector) return detector;
    throw invalid(`COUNTERSIGN_SCREEN must be off, or a list of: ${detectors.join(', ')}.`);
  });
}

function invalid(message: string): CountersignError {
  return new CountersignError('invalid_setting', message);
}
