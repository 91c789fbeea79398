import { Injectable } from '@nestjs/common';
import { FactFetcher } from '../connectors/fact-fetcher.js';
import { Transcripts } from '../conversations/transcripts.js';
import { CountersignError } from '../error.js';
import type { Values } from '../expression/value.js';
import { merged, type Recollection } from '../provenance/provenance.js';
import { BatchWriter } from '../store/batch-writer.js';
import type { Answer, Submission } from '../store/submission.js';

/** More than the longest chain of facts. Only a contract or record that keeps changing gets this far. */
const maxGatherRounds = 32;

/** Finds out what a decision lacks, while no lock is held. */
@Injectable()
export class Gatherer {
  constructor(
    private readonly writer: BatchWriter,
    private readonly facts: FactFetcher,
    private readonly transcripts: Transcripts,
  ) {}

  /** Gathers and submits again, until the answer wants no more. */
  async supply(
    submission: Submission,
    first: Extract<Answer, { kind: 'wanting' }>,
  ): Promise<Exclude<Answer, { kind: 'wanting' }>> {
    const fetched = new Map<string, Values | null>();
    let recollection: Recollection | undefined;
    let { wants, inquiry } = first;
    for (let round = 0; round < maxGatherRounds; round++) {
      const outputs = await this.facts.fetchAll(wants ?? []);
      submission.account?.spend('fetches', outputs.length, performance.now());
      for (const [key, output] of outputs) fetched.set(key, output);
      try {
        if (inquiry) recollection = merged(recollection, await this.transcripts.answer(inquiry));
      } catch (error) {
        return { kind: 'failed', error };
      }
      const answer = await this.writer.submit({ ...submission, gathered: { fetched, recollection } });
      if (answer.kind !== 'wanting') return answer;
      ({ wants, inquiry } = answer);
    }
    const error = new CountersignError('overloaded', 'The facts kept changing. Nothing was decided.');
    return { kind: 'failed', error };
  }
}
