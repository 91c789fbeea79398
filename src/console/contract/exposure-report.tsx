import type { JSX } from 'preact';
import type { Exposure, ActionExposure } from '../../core/analysis/exposure/exposure-report.js';
import { Badge, type Tone } from '../ui/badge.js';
import { Panel } from '../ui/panel.js';
import { EmptyState } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { ActionPanel } from './action-exposure.js';
import { ExposureSummary } from './exposure-summary.js';
import { amountsOf, countsOf, loosestReach, type Quantity, type Reach } from './quantities.js';
import './contract.css';
import './exposure.css';
import { describeWaiver } from '../../core/contract/waiver.js';

const verdicts: Record<Reach, readonly [Tone, string]> = {
  in_total: ['success', 'Bounded in total'],
  per_window: ['warning', 'Bounded per window'],
  per_record: ['danger', 'Bounded only per record'],
  per_proposal: ['danger', 'Unbounded over time'],
  nowhere: ['danger', 'Unbounded'],
};

const summaryColumns: Column<ActionExposure>[] = [
  { header: 'Action', cell: ({ action }) => <code class="contract-words">{action}</code> },
  { header: 'Held by', cell: ({ roles }) => roles.join(', ') },
  { header: 'How much', cell: (row) => <Verdict of={row} quantities={amountsOf(row)} /> },
  { header: 'How often', cell: (row) => <Verdict of={row} quantities={countsOf(row)} /> },
  {
    header: 'Warnings',
    cell: ({ warnings: { length } }) =>
      length === 0 ? (
        <span class="muted">None</span>
      ) : (
        <Badge tone="warning" icon="alert">
          {length}
        </Badge>
      ),
  },
];

const readColumns: Column<Exposure['reads'][number]>[] = [
  { header: 'Entity', cell: ({ entity }) => <code>{entity}</code> },
  { header: 'Role', cell: ({ role }) => role },
  {
    header: 'Records',
    cell: ({ when }) =>
      when ? <code class="contract-words">{when}</code> : <Badge tone="warning">Every record</Badge>,
  },
];

const queryColumns: Column<NonNullable<Exposure['queries']>[number]>[] = [
  { header: 'Query', cell: ({ query }) => <code>{query}</code> },
  { header: 'Roles', cell: ({ roles }) => roles.join(', ') },
  { header: 'Records', cell: ({ entity, limit }) => `Up to ${limit} of ${entity}` },
  { header: 'Fields', cell: ({ fields }) => <code class="contract-words">{fields.join(', ')}</code> },
];

const writableColumns: Column<Exposure['agent_writable'][number]>[] = [
  { header: 'What', cell: ({ target }) => <code class="contract-words">{target}</code> },
  { header: 'Covers', cell: describeWaiver },
  { header: 'Stated reason', cell: ({ reason }) => reason },
];

export function ExposureReport({
  exposure: { summary, actions, reads, queries, agent_writable },
}: {
  exposure: Exposure;
}): JSX.Element {
  return (
    <div class="stack">
      <ExposureSummary summary={summary} />
      <Panel title="Each action" flush>
        {actions.length > 0 ? (
          <Table
            label="Each action"
            columns={summaryColumns}
            rows={actions}
            rowKey={({ action }) => action}
          />
        ) : (
          <EmptyState icon="shield" title="No agent role may write anything">
            An action appears here once a role of kind agent is granted it.
          </EmptyState>
        )}
      </Panel>
      {actions.map((action) => (
        <ActionPanel key={action.action} exposure={action} />
      ))}
      {reads.length > 0 && (
        <Panel title="What an agent may read" flush>
          <Table label="Reads" columns={readColumns} rows={reads} rowKey={(_, at) => at} />
        </Panel>
      )}
      {queries && (
        <Panel title="Queries, within what it may read" flush>
          <Table label="Queries" columns={queryColumns} rows={queries} rowKey={({ query }) => query} />
        </Panel>
      )}
      {agent_writable.length > 0 && (
        <Panel title="What an agent may change although a rule relies on it" flush>
          <Table
            label="Declared agent_writable"
            columns={writableColumns}
            rows={agent_writable}
            rowKey={(_, at) => at}
          />
        </Panel>
      )}
    </div>
  );
}

function Verdict({ of, quantities }: { of: ActionExposure; quantities: readonly Quantity[] }): JSX.Element {
  if (of.needs_person) return <Badge tone="success">Needs a person</Badge>;
  const reach = loosestReach(quantities);
  if (!reach) return <span class="muted">No amount</span>;
  const [tone, label] = verdicts[reach];
  return (
    <Badge tone={tone} icon={tone === 'danger' ? 'alert' : undefined}>
      {label}
    </Badge>
  );
}
