import { useEffect, useRef, useState } from 'preact/hooks';
import { api, type Received } from '../api/api.js';
import type { SourceFile } from '../../core/contract/contract.js';
import type { TrialDecision as SentDecision } from '../../server/api/contracts/playground/run-trial.js';
import type { PlaygroundResult } from '../../server/api/contracts/playground/run-job.js';

export type Analysis = Received<PlaygroundResult>;

export type TrialDecision = Received<SentDecision>;

const typingPauseMs = 350;

export interface Choice {
  readonly role: string;
  readonly action: string;
}

/** The body of `POST /v1/playground`. */
export interface Question {
  readonly files: readonly SourceFile[];
  readonly sample?: Choice;
  readonly trial?: string;
  readonly run_tests: boolean;
}

export interface Answer {
  readonly analysis?: Analysis;
  readonly error?: unknown;
  /** False while it is still the answer to an earlier question. */
  readonly isCurrent: boolean;
  readonly retry: () => void;
}

/** Asks once typing pauses, and never twice at once: the service finishes even a question that was given up. */
export function useAnalysis(question: Question): Answer {
  const [last, setLast] = useState<{ question?: Question; analysis?: Analysis; error?: unknown }>({});
  const isAsking = useRef(false);
  useEffect(() => {
    if (isAsking.current || last.question === question) return undefined;
    const ask = async (): Promise<void> => {
      isAsking.current = true;
      const answer = await api.post<Analysis>('/v1/playground', { body: question }).then(
        (analysis) => ({ analysis }),
        (error: unknown) => ({ error }),
      );
      isAsking.current = false;
      setLast({ question, ...answer });
    };
    const timer = setTimeout(() => void ask(), last.question && !question.sample ? typingPauseMs : 0);
    return () => {
      clearTimeout(timer);
    };
  }, [question, last]);
  const retry = (): void => {
    setLast({});
  };
  return { analysis: last.analysis, error: last.error, isCurrent: last.question === question, retry };
}
