import assert from 'node:assert';
import { Injectable } from '@nestjs/common';
import { Dispatcher } from '../../outbound/calls/dispatcher.js';
import { EarlierCalls, type Turn } from '../../outbound/calls/earlier-calls.js';
import { Addresses } from '../../outbound/connectors/addresses.js';
import { FactFetcher } from '../../outbound/calls/fact-fetcher.js';
import { Transcripts } from '../conversations/transcripts.js';
import { callUnderWay, subjectsOfFact, type FactSubjects } from '../../../core/decision/calls/subjects.js';
import { CountersignError } from '../../../core/error.js';
import { Gathered } from '../../../core/decision/missing.js';
import { Arrivals } from '../../../store/arrivals.js';
import { BatchWriter } from '../../../store/writer/batch-writer.js';
import type { Answer, Submission } from '../../../store/writer/submission.js';

/** More than the longest chain of facts. Only a contract or record that keeps changing gets this far. */
const maxGatherRounds = 32;

type Undecided = Extract<Answer, { kind: 'undecided' }>;

/** Finds out what a decision lacks, while no lock is held. */
@Injectable()
export class Gatherer {
  constructor(
    private readonly writer: BatchWriter,
    private readonly facts: FactFetcher,
    private readonly addresses: Addresses,
    private readonly transcripts: Transcripts,
    private readonly arrivals: Arrivals,
    private readonly earlierCalls: EarlierCalls,
    private readonly dispatcher: Dispatcher,
  ) {}

  /** Gathers and submits again, until nothing is missing. After any wait, facts are fetched anew. */
  async supply(submission: Submission, first: Undecided): Promise<Exclude<Answer, Undecided>> {
    let turn: Turn | undefined;
    let leaveRoom: (() => void) | undefined;
    let answer: Answer = first;
    try {
      while (answer.kind === 'undecided') {
        answer = await this.#gather(submission, answer);
        if (answer.kind !== 'undecided') break;
        if (answer.missing.kind === 'room') {
          leaveRoom = await this.dispatcher.waitForRoom(answer.missing.demands, submission.account);
          submission = { ...submission, hasRoom: true };
          answer = await this.writer.submit(submission);
          continue;
        }
        assert(answer.missing.kind === 'calls', 'Everything else has been gathered.');
        const outdated = answer.missing.subjects;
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
      leaveRoom?.();
    }
  }

  /** It ends in `undecided` only if the proposal must wait for calls. */
  async #gather(submission: Submission, first: Undecided): Promise<Answer> {
    const gathered = new Gathered();
    const readings: FactSubjects[] = [];
    let since: number | undefined;
    let answer: Answer = first;
    for (let round = 0; round <= maxGatherRounds; round++) {
      if (answer.kind !== 'undecided') return answer;
      const { missing } = answer;
      if (missing.kind === 'calls' || missing.kind === 'room') return answer;
      if (missing.kind === 'conversation')
        gathered.addConversation(await this.arrivals.expect(this.transcripts.answer(missing)));
      if (missing.kind === 'facts') {
        since ??= answer.logSize;
        const outputs = await this.facts.fetchAll(missing.facts, gathered, submission.account);
        submission.account?.spend('fetches', outputs.length, performance.now());
        for (const [key, output] of outputs) gathered.addFact({ key }, output);
        for (const { key, contract, operation, args } of missing.facts) {
          const output = gathered.facts.get(key);
          if (output)
            readings.push(
              subjectsOfFact(contract, operation, args, output, (each) => this.addresses.locate(each)),
            );
        }
      }
      const facts: Submission['facts'] = since === undefined ? undefined : { since, readings };
      answer = await this.writer.submit({ ...submission, gathered, facts });
    }
    throw new CountersignError('overloaded', 'The facts kept changing. Nothing was decided.');
  }

  async #giveUp(submission: Submission): Promise<Exclude<Answer, Undecided>> {
    const answer = await this.writer.submit({ ...submission, obstacle: callUnderWay });
    assert(answer.kind !== 'undecided', 'A denial lacks nothing.');
    return answer;
  }
}
