import type { Message, Screened } from '../store/conversations/conversation.js';
import { injectionByRules } from './injection/rules.js';
import { promptLeak } from './output/prompt-leak.js';
import { redact } from './output/redact.js';
import { topicsByPhrase, type Topic } from './output/topics.js';
import type { Detector } from './plan.js';

export interface Inspection extends Message {
  readonly detectors: ReadonlySet<Detector>;
  /** The system prompts that the text must not repeat. */
  readonly prompts: readonly string[];
  readonly topics: readonly Topic[];
}

/** Runs the detectors that need neither the model nor the database. */
export function inspect({ source, text, detectors, prompts, topics }: Inspection): Screened {
  const redacted = detectors.has('redaction') ? redact(text) : { flags: [], text };
  const flags = [
    ...(detectors.has('injection') ? injectionByRules(text, source) : []),
    ...redacted.flags,
    ...promptLeak(text, prompts),
    ...topicsByPhrase(text, topics),
  ];
  return { flags, text: redacted.text };
}
