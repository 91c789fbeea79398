/** Finds and removes what an erasure covers outside `records` and `changes`. Most of it is sealed, so each row is opened. */
import type { Held } from '../../core/decision/approval/held.js';
import { openHeld, openReason } from '../approvals/held-rows.js';
import { openResult } from '../calls/call-results.js';
import { openArguments, statusOfCall, type CallRow } from '../calls/call-rows.js';
import { openIdentity, openText } from '../conversations/conversation-rows.js';
import { eraseSecrets, removeConversations } from '../conversations/conversation-store.js';
import type { Pins } from '../conversations/conversation.js';
import type { Keyring } from '../keys/keyring.js';
import type { Database } from '../postgres/database.js';
import { inTransaction } from '../postgres/in-transaction.js';
import { openRehearsed, sweepRehearsals } from '../rehearsals/rehearsal-store.js';
import { decodeRequest } from '../requests/request-format.js';
import { openRun } from '../requests/request-runs.js';
import { RequestStore } from '../requests/request-store.js';
import type { Coverage } from './coverage.js';
import { chunksOf, scan } from './scan.js';

const conversationsPerStatement = 50;

/** How many of each. */
export type CopyCounts = Readonly<
  Record<'requests' | 'held' | 'conversations' | 'calls' | 'reasons', number>
>;

export class Copies {
  /** Those whose requests, calls and reasons all go. */
  readonly #decisions: Set<string>;
  /** Those in which a covered proposal was made. */
  readonly #conversations = new Set<string>();

  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly coverage: Coverage,
  ) {
    this.#decisions = new Set(coverage.decisions);
  }

  /** Changes nothing. */
  async count(before: number): Promise<CopyCounts> {
    return {
      held: (await this.findHeld()).length,
      requests: (await this.findRequests(before)).length,
      conversations: (await this.#findConversations()).size,
      calls: (await this.findCalls()).size,
      reasons: (await this.#findReasons()).length,
    };
  }

  /** The ids of the held proposals that are covered. */
  async findHeld(): Promise<string[]> {
    const found = [];
    for await (const { id, text } of scan<{ id: string }>(this.database, {
      from: 'held',
      keys: ['id'],
      text: 'sealed',
    })) {
      const held = openHeld(this.keyring, id, text);
      if (!this.#coversHeld(held)) continue;
      found.push(id);
      if (held.identity.conversation) this.#conversations.add(held.identity.conversation.id);
    }
    return found;
  }

  /** The positions of the kept requests before this one that are covered. Call it before anything else is erased. */
  async findRequests(before: number): Promise<number[]> {
    const { coverage } = this;
    const found = [];
    for await (const { position, decision, text } of this.#requestsBefore(before)) {
      const { identity, proposal, gathered, consulted, newIds } = decodeRequest(text);
      const isCovered =
        coverage.coversIdentity(identity) ||
        this.#decisions.has(decision) ||
        (proposal && coverage.coversProposal(proposal)) ||
        coverage.coversValue([
          newIds,
          [...(consulted?.entries('records') ?? [])],
          gathered?.facts,
          gathered?.conversation?.values,
        ]);
      if (!isCovered) continue;
      found.push(position);
      // An approval is the approver's, and the decision is not.
      if (proposal) this.#decisions.add(decision);
      if (identity.conversation) this.#conversations.add(identity.conversation.id);
    }
    return found;
  }

  async *#requestsBefore(
    before: number,
  ): AsyncGenerator<{ position: number; decision: string; text: string }> {
    const rows = scan<{ position: string; later: number[] | null; decisions: string[] }>(this.database, {
      from: `(SELECT *, ARRAY(SELECT (SELECT decision FROM log_entries WHERE position = kept.position + step)
          FROM unnest(0 || later) AS step ORDER BY step) AS decisions FROM kept_requests AS kept) AS kept`,
      keys: ['position'],
      columns: ['later', 'decisions'],
      text: 'sealed',
      where: 'position < $1',
      values: [before],
    });
    for await (const { decisions, text: sealed, ...row } of rows) {
      for (const [at, [position, text]] of openRun(this.keyring, { ...row, sealed }).entries())
        if (position < before) yield { position, decision: decisions[at] ?? '', text };
    }
  }

  async eraseRequests(positions: readonly number[]): Promise<void> {
    const requests = new RequestStore(this.database, this.keyring);
    for (const chunk of chunksOf(positions)) await requests.erase(chunk);
  }

  /** Ends each whole, since without one of its messages a value could pass as the user's. Returns how many. */
  async eraseConversations(): Promise<number> {
    const found = await this.#findConversations();
    const isOfUser = this.coverage.userNames.size > 0;
    for (const ids of chunksOf(found, conversationsPerStatement)) {
      await inTransaction(this.database.pool, async (client) => {
        await client.query(`UPDATE conversations SET pins = '{}' WHERE id = ANY ($1::uuid[])`, [ids]);
        await (isOfUser ? removeConversations : eraseSecrets)(client, ids);
      });
    }
    return found.size;
  }

  async #findConversations(): Promise<Set<string>> {
    const { coverage, database, keyring } = this;
    const found = new Set<string>();
    const rows = scan<{ id: string; handle_hash: string; pins: Pins }>(database, {
      from: 'conversations',
      keys: ['id'],
      columns: ['handle_hash', 'pins'],
      text: 'sealed',
    });
    for await (const { id, handle_hash, pins, text } of rows) {
      const identity = text ? openIdentity(keyring, handle_hash, text) : undefined;
      const isCovered =
        (identity && coverage.coversIdentity(identity)) ||
        coverage.coversPins(pins) ||
        (text !== '' && (this.#conversations.has(id) || (await this.#coversMessages(id))));
      if (isCovered) found.add(id);
    }
    if (coverage.userNames.size > 0) {
      const theirs = await database.pool.query<{ id: string }>(
        'SELECT id FROM conversations WHERE user_name = ANY ($1)',
        [[...coverage.userNames]],
      );
      for (const { id } of theirs.rows) found.add(id);
    }
    return found;
  }

  /** The ids of the calls that are covered and may hold anything. */
  async findCalls(): Promise<Set<string>> {
    const { coverage, database, keyring } = this;
    const found = new Set<string>();
    type Row = Pick<CallRow, 'id' | 'decision' | 'actor' | 'operation' | 'state'> & {
      has_args: boolean;
      has_result: boolean;
    };
    const calls = scan<Row>(database, {
      from: `(SELECT *, args IS NOT NULL AS has_args,
                (SELECT true FROM call_results WHERE call = id) IS NOT NULL AS has_result FROM calls) AS calls`,
      keys: ['id'],
      columns: ['decision', 'actor', 'operation', 'state', 'has_args', 'has_result'],
      text: 'args, response',
    });
    for await (const { text, ...call } of calls) {
      if (text === '' && !call.has_result) continue;
      const values = (): unknown => {
        if (call.has_args) return openArguments(keyring, { id: call.id, args: text }).args;
        const { response, sensitive } = statusOfCall(keyring, { ...call, response: text || null });
        return [response, sensitive];
      };
      if (
        this.#decisions.has(call.decision) ||
        coverage.subjects.has(call.actor ?? '') ||
        coverage.coversValue(values())
      )
        found.add(call.id);
    }
    for await (const { call, text } of scan<{ call: string }>(database, {
      from: 'call_results',
      keys: ['call'],
      text: 'sealed',
    })) {
      const { response, sensitive, result, error } = openResult(keyring, call, text);
      const texts = result?.content.map((block) => block.type === 'text' && block.text);
      if (coverage.coversValue([response, sensitive, texts, result?.structured, error?.text]))
        found.add(call);
    }
    return found;
  }

  /** A rejection itself stays, so that the same proposal is still denied. Returns how many. */
  async eraseReasons(): Promise<number> {
    const found = await this.#findReasons();
    for (const ids of chunksOf(found))
      await this.database.pool.query('UPDATE rejections SET reason = NULL WHERE id = ANY ($1::uuid[])', [
        ids,
      ]);
    return found.length;
  }

  async #findReasons(): Promise<string[]> {
    const { coverage, database } = this;
    const found = [];
    const rows = scan<{ id: string; user_name: string }>(database, {
      from: 'rejections',
      keys: ['id'],
      columns: ['user_name'],
      text: 'reason',
      where: 'reason IS NOT NULL',
    });
    for await (const { id, user_name, text } of rows)
      if (coverage.userNames.has(user_name) || coverage.coversValue(openReason(this.keyring, id, text)))
        found.push(id);
    return found;
  }

  async endRehearsals(): Promise<void> {
    const { coverage, database } = this;
    const found = new Set<string>();
    const rows = scan<{ rehearsal: string; key: string }>(database, {
      from: 'import_rehearsal_values',
      keys: ['rehearsal', 'key'],
      text: 'sealed',
    });
    for await (const { rehearsal, key, text } of rows)
      if (coverage.coversValue(openRehearsed(this.keyring, rehearsal, key, text))) found.add(rehearsal);
    await database.pool.query(
      `UPDATE import_rehearsals SET expires_at = 'epoch' WHERE id = ANY ($1::uuid[]) OR subject = ANY ($2)`,
      [[...found], [...coverage.subjects]],
    );
    await sweepRehearsals(database);
  }

  #coversHeld({
    identity,
    proposal,
    input,
    writes,
    calls,
    holds,
    provenance,
    recollection,
    lineage,
  }: Held): boolean {
    const { coverage } = this;
    const [args, given] = [calls.map((call) => call.args), holds.map(({ condition }) => condition?.given)];
    const near = provenance?.map((each) => each.near?.text);
    return (
      coverage.coversIdentity(identity) ||
      coverage.coversProposal(proposal) ||
      coverage.coversValue([input, writes, args, given, near, recollection?.values, lineage?.sources])
    );
  }

  async #coversMessages(conversation: string): Promise<boolean> {
    const rows = scan<{ ordinal: number; source: string }>(this.database, {
      from: 'conversation_messages',
      keys: ['ordinal'],
      columns: ['source'],
      text: 'sealed',
      where: 'conversation = $1 AND sealed IS NOT NULL',
      values: [conversation],
    });
    for await (const { ordinal, source, text } of rows)
      if (this.coverage.coversValue(openText(this.keyring, { conversation, ordinal, source }, text)))
        return true;
    return false;
  }
}
