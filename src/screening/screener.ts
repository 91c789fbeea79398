import type { Message, Screened } from '../store/conversations/conversation.js';
import {
  MessageScreen,
  type History,
  type ImageContent,
} from '../server/api/conversations/message-screen.js';
import type { Logger } from '../server/platform/telemetry/logger.js';
import type { Chunks } from './documents/chunks.js';
import type { Flag } from './flag.js';
import { ImageReader } from './images/image-reader.js';
import { Inspector } from './inspector.js';
import { isDialogue, ModelDetectors } from './model-detectors.js';
import { grossLeakScore } from './output/prompt-leak.js';
import type { ScreeningPlan } from './plan.js';
import type { WorkClock } from '../store/work-clock.js';

const detectorTimeoutMs = 120_000;
const unscreenedText = '[withheld: screening failed]';

const noHistory: History = () => Promise.resolve([]);

interface Parts {
  readonly chunks: Pick<Chunks, 'flagsOf'>;
  readonly logger: Logger;
}

/** Runs every detector that is on. */
export class Screener extends MessageScreen {
  private constructor(
    private readonly plan: ScreeningPlan,
    private readonly parts: Parts,
    private readonly models: ModelDetectors,
    private readonly inspector: Inspector,
    private readonly images: ImageReader,
  ) {
    super();
  }

  static async start(plan: ScreeningPlan, parts: Parts, clock?: WorkClock): Promise<Screener> {
    const models = await ModelDetectors.start(plan, clock);
    return new Screener(plan, parts, models, new Inspector(clock), new ImageReader(clock));
  }

  /** One for another tenant's documents, on the same threads and model. It is not closed. */
  sharedWith(parts: Parts): Screener {
    return new Screener(this.plan, parts, this.models, this.inspector, this.images);
  }

  async screen(message: Message, history = noHistory): Promise<Screened> {
    const { detectors, refusal } = this.plan;
    if (detectors.size === 0) return { flags: [], text: message.text };
    const [inspected, byModel, ofChunk] = await Promise.all([
      this.#attempt('the rules', this.#inspect(message, history)),
      this.#attempt('a model', this.models.flagsOf(message, history)),
      detectors.has('documents') ? this.#attempt('the quarantine', this.parts.chunks.flagsOf(message)) : [],
    ]);
    const flags = strongestOfEach([...(inspected?.flags ?? []), ...(byModel ?? []), ...(ofChunk ?? [])]);
    if (!inspected || !byModel || !ofChunk)
      flags.push({ name: 'screening_failed', score: 1, reason: 'a detector failed or timed out' });
    else if (message.unreadable)
      flags.push({ name: 'screening_failed', score: 1, reason: 'a part of it could not be read' });
    const isRefused = message.source === 'model' && flags.some(withholdsReply);
    return { flags, text: isRefused ? refusal : (inspected?.text ?? unscreenedText) };
  }

  async close(): Promise<void> {
    await Promise.all([this.inspector.close(), this.models.close(), this.images.close()]);
  }

  protected readImage(base64: string): Promise<ImageContent> {
    if (this.plan.detectors.size === 0) return Promise.resolve({ text: '', isWhole: false });
    return this.images.read(base64, this.parts.logger);
  }

  async #inspect({ source, text }: Message, history: History): Promise<Screened> {
    const { detectors, topics } = this.plan;
    const prompts = source === 'model' && detectors.has('leak') ? await history('system') : [];
    return this.inspector.run({
      source,
      text,
      detectors,
      prompts,
      topics: isDialogue(source) ? topics : [],
    });
  }

  /** Undefined if it fails or takes too long. */
  async #attempt<Result>(detector: string, work: Promise<Result>): Promise<Result | undefined> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_, reject) => {
      timer = setTimeout(() => {
        reject(new Error('It timed out.'));
      }, detectorTimeoutMs);
    });
    try {
      return await Promise.race([work, late]);
    } catch (error) {
      this.parts.logger.error({ err: error, detector }, 'screening failed');
      return undefined;
    } finally {
      clearTimeout(timer);
    }
  }
}

function withholdsReply({ name, score }: Flag): boolean {
  return (
    name === 'topic' || name === 'screening_failed' || (name === 'prompt_leak' && score >= grossLeakScore)
  );
}

function strongestOfEach(flags: readonly Flag[]): Flag[] {
  const strongest = new Map<string, Flag>();
  for (const flag of flags)
    if (flag.score > (strongest.get(flag.name)?.score ?? -1)) strongest.set(flag.name, flag);
  return [...strongest.values()];
}
