import { useEffect, useRef, useState } from 'preact/hooks';
import type { SourceFile } from './versions.js';
import type { Diagnostic } from '../../core/contract/diagnostic.js';
import type { Exposure } from './exposure.js';
import { api, type Values } from '../api/api.js';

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

export interface Analysis {
  readonly contract: string | null;
  readonly diagnostics: readonly Diagnostic[];
  readonly exposure?: Exposure;
  readonly actions?: readonly string[];
  readonly roles?: readonly { name: string; kind: string; actions: readonly string[] }[];
  readonly sample?: string;
  readonly decision?: TrialDecision;
  readonly tests?: {
    readonly passed: boolean;
    readonly tests: readonly TestResult[];
    readonly unfired: readonly string[];
  };
}

export interface TrialDecision {
  readonly outcome: 'allowed' | 'pending' | 'denied';
  readonly findings: readonly {
    stage: string;
    rule: string;
    field: string | null;
    effect: string;
    message: string;
  }[];
  readonly awaiting: readonly { rule: string; approvers: readonly string[] }[];
  readonly writes: readonly {
    operation: string;
    entity: string;
    id: string;
    before: Values | null;
    after: Values | null;
  }[];
  readonly calls: readonly { id: string; operation: string; arguments: Values }[];
}

export interface TestResult {
  readonly file: string;
  readonly name: string;
  readonly failure: {
    readonly line: number;
    readonly step: string;
    readonly differences: readonly { subject: string; expected: string; actual: string }[];
  } | null;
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
