import { CountersignError } from '../core/error.js';
import type { ScreeningSettings } from '../server/platform/settings/settings.js';
import { readTopics } from './output/read-topics.js';
import type { Topic } from './output/topics.js';

const detectors = ['injection', 'drift', 'documents', 'redaction', 'leak', 'topics'] as const;
export type Detector = (typeof detectors)[number];

const needModel: readonly Detector[] = ['injection', 'drift', 'topics'];

/** What screening is to do. */
export interface ScreeningPlan {
  readonly detectors: ReadonlySet<Detector>;
  /** Absent if no detector that is on would use it. */
  readonly model: string | undefined;
  readonly topics: readonly Topic[];
  readonly refusal: string;
}

/** Refuses settings under which a detector that was asked for could not run. */
export async function readPlan(settings: ScreeningSettings): Promise<ScreeningPlan> {
  const { model, topicsFile, refusal = "Sorry, I can't help with that." } = settings;
  const on = new Set(readDetectors(settings));
  const topics = on.has('topics') && topicsFile !== undefined ? await readTopics(topicsFile) : [];
  if (model === undefined && on.has('drift'))
    throw invalid('The detector drift needs COUNTERSIGN_SCREEN_MODEL.');
  if (model === undefined && topics.some(({ examples }) => examples.length > 0))
    throw invalid('A topic with "examples" needs COUNTERSIGN_SCREEN_MODEL.');
  return {
    detectors: on,
    model: needModel.some((name) => on.has(name)) ? model : undefined,
    topics,
    refusal,
  };
}

function readDetectors({ detectors: text, model }: ScreeningSettings): Detector[] {
  if (text === undefined) return detectors.filter((name) => name !== 'drift' || model !== undefined);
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
