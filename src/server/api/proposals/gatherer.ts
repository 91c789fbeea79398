import assert from 'node:assert';
import { Injectable } from '@nestjs/common';
import { EarlierCalls, type Turn } from '../../outbound/calls/earlier-calls.js';
import { FactFetcher } from '../../outbound/connectors/fact-fetcher.js';
import { Transcripts } from '../conversations/transcripts.js';
import { callUnderWay, readingOf, type FactReading } from '../../../core/decision/calls/subjects.js';
import { CountersignError } from '../../../core/error.js';
import type { Values } from '../../../core/values/value.js';
import { merged, type Recollection } from '../../../core/provenance/provenance.js';
import { BatchWriter } from '../../../store/writer/batch-writer.js';
import type { Answer, Submission } from '../../../store/writer/submission.js';

/** More than the longest chain of facts. Only a contract or record that keeps changing gets this far. */
const maxGatherRounds = 32;

type Wanting = Extract<Answer, { kind: 'wanting' }>;

/** Finds out what a decision lacks, while no lock is held. */
@Injectable()
export class Gatherer {
  constructor(
    private readonly writer: BatchWriter,
    private readonly facts: FactFetcher,
    private readonly transcripts: Transcripts,
    private readonly earlierCalls: EarlierCalls,
  ) {}

  /** Gathers and submits again, until the answer wants no more. Facts that a call outdates are fetched anew. */
  async supply(submission: Submission, first: Wanting): Promise<Exclude<Answer, Wanting>> {
    let turn: Turn | undefined;
    let answer: Answer = first;
    try {
      while (answer.kind === 'wanting') {
        answer = await this.#gather(submission, answer);
        if (answer.kind !== 'wanting') break;
        const { outdated = [] } = answer;
        turn ??= await this.earlierCalls.join(outdated);
        if (await turn.ended(outdated)) answer = await this.writer.submit(submission);
        // A denial would end the held proposal, which can still be approved later.
        else if (submission.request.kind === 'review')
          throw new CountersignError(callUnderWay.rule, callUnderWay.message);
        else return await this.#giveUp(submission);
      }
      return answer;
    } catch (error) {
      return { kind: 'failed', error };
    } finally {
      turn?.leave();
    }
  }

  /** It ends in `wanting` only if the facts are outdated. */
  async #gather(submission: Submission, first: Wanting): Promise<Answer> {
    const fetched = new Map<string, Values | null>();
    const readings: FactReading[] = [];
    let recollection: Recollection | undefined;
    let { wants = [], inquiry } = first;
    for (let round = 0; round < maxGatherRounds; round++) {
      const outputs = await this.facts.fetchAll(wants);
      submission.account?.spend('fetches', outputs.length, performance.now());
      for (const [key, output] of outputs) fetched.set(key, output);
      for (const { key, operation, args } of wants) {
        const output = fetched.get(key);
        if (output) readings.push(readingOf(operation, args, output));
      }
      if (inquiry) recollection = merged(recollection, await this.transcripts.answer(inquiry));
      const facts = { since: first.logSize, readings };
      const answer = await this.writer.submit({ ...submission, gathered: { fetched, recollection }, facts });
      if (answer.kind !== 'wanting' || answer.outdated) return answer;
      ({ wants = [], inquiry } = answer);
    }
    throw new CountersignError('overloaded', 'The facts kept changing. Nothing was decided.');
  }

  async #giveUp(submission: Submission): Promise<Exclude<Answer, Wanting>> {
    const answer = await this.writer.submit({ ...submission, obstacle: callUnderWay });
    assert(answer.kind !== 'wanting', 'A denial wants nothing.');
    return answer;
  }
}
