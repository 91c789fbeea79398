import type { JSX } from 'preact';
import type { CallLeaf, DecisionLeaf } from '../../core/log/leaf.js';
import { Panel } from '../ui/panel.js';
import { Table } from '../ui/table.js';
import { Time } from '../ui/time.js';
import { VisibleText } from '../ui/visible-text.js';
import { ContractLink } from './cells.js';
import type { Entry } from './evidence/claims.js';
import { approversOf } from '../approvals/outcome.js';

/** Every entry of a decision: its proposal, its reviews and what became of its calls. */
export function TimelinePanel({ entries }: { entries: readonly Entry[] }): JSX.Element {
  return (
    <Panel title="In the log" flush>
      <Table
        label="Log entries"
        rows={entries}
        rowKey={({ index }) => index}
        columns={[
          { header: 'Time', width: '9rem', cell: ({ at }) => <Time at={at} seconds /> },
          {
            header: 'Event',
            cell: (entry) => (
              <VisibleText text={entry.type === 'call' ? tellCall(entry) : tellDecision(entry)} />
            ),
          },
          {
            header: 'By',
            cell: (entry) => {
              const by = authorOf(entry);
              return by === null ? <i class="muted">The service</i> : <VisibleText text={by} />;
            },
          },
          { header: 'Contract', cell: ({ contract }) => <ContractLink id={contract} /> },
          { header: 'Entry', align: 'end', cell: ({ index }) => index },
        ]}
      />
    </Panel>
  );
}

function authorOf(entry: Entry): string | null {
  if (entry.type === 'call') return entry.by;
  return entry.review ? entry.review.by : entry.actor;
}

function tellDecision({ outcome, review, held, freeze }: DecisionLeaf): string {
  if (review?.verdict === 'reject') return 'Rejected';
  if (review?.verdict === 'expire') return 'Expired without approval';
  const open = held?.holds.filter(({ approved }) => !approved) ?? [];
  const awaited = open.map((hold) => `${hold.rule} (${approversOf(hold)})`).join(', ');
  const result = outcome === 'pending' ? `held for ${awaited}` : outcome;
  if (review) return `Approved ${review.rules.join(', ')}, then ${result}`;
  const target = freeze && [freeze.agent, freeze.actor].filter(Boolean).join(' of ');
  return target ? `Proposed for ${target}, and ${result}` : `Proposed and ${result}`;
}

function tellCall({ operation, state, status, cause, given_back }: CallLeaf): string {
  return [`Call ${operation}: ${state}`, status && `HTTP ${status}`, cause, given_back && 'draws given back']
    .filter(Boolean)
    .join(', ');
}
