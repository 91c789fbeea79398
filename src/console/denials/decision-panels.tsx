import type { JSX } from 'preact';
import type { CallLeaf, DecisionLeaf, LoggedCall } from '../../core/log/leaf.js';
import { path } from '../api/api.js';
import { Badge } from '../ui/badge.js';
import { Panel } from '../ui/panel.js';
import { Table } from '../ui/table.js';
import { VisibleText } from '../ui/visible-text.js';
import { MaskedValue, RuleLink } from './cells.js';
import { EffectBadge } from './effect-badge.js';
import { stageLabel } from './pipeline-path.js';

const callTones = { queued: 'neutral', succeeded: 'success', failed: 'danger', unknown: 'warning' } as const;

/** From every time that it was decided, each given once. */
export function FindingsPanel({ decisions }: { decisions: readonly DecisionLeaf[] }): JSX.Element | null {
  const all = decisions.flatMap(({ findings, contract, action }) =>
    findings.map((finding) => [JSON.stringify(finding), { ...finding, contract, action }] as const),
  );
  const findings = [...new Map(all).values()];
  const omitted = Math.max(...decisions.map(({ findings_omitted }) => findings_omitted));
  if (findings.length === 0) return null;
  return (
    <Panel title="Findings" actions={omitted > 0 && <Badge>{omitted} more were not logged</Badge>} flush>
      <Table
        label="Findings"
        rows={findings}
        rowKey={(_, index) => index}
        columns={[
          { header: 'Effect', width: '9rem', cell: ({ effect }) => <EffectBadge effect={effect} /> },
          { header: 'Stage', cell: ({ stage }) => stageLabel(stage) },
          {
            header: 'Rule',
            cell: (finding) => <RuleLink {...finding} />,
          },
          { header: 'Why', width: '40%', cell: ({ message }) => <VisibleText text={message} /> },
          { header: 'Value', cell: (finding) => <MaskedValue {...finding} /> },
        ]}
      />
    </Panel>
  );
}

export function RecordsPanel({ records, dry_run }: DecisionLeaf): JSX.Element | null {
  if (records.length === 0) return null;
  return (
    <Panel title={dry_run ? 'Records that it would have written' : 'Records written'} flush>
      <Table
        label="Records"
        rows={records}
        rowKey={(_, index) => index}
        columns={[
          { header: 'Change', width: '9rem', cell: ({ operation }) => operation },
          { header: 'Entity', cell: ({ entity }) => entity },
          {
            header: 'Record',
            cell: ({ entity, id }) => (
              <a class="mono" href={path`/console/records?entity=${entity}&id=${id}`}>
                <VisibleText text={id} />
              </a>
            ),
          },
          { header: 'Version', align: 'end', cell: ({ version }) => version },
        ]}
      />
    </Panel>
  );
}

export function CallsPanel({
  calls,
  changes,
}: {
  calls: readonly LoggedCall[];
  changes: readonly CallLeaf[];
}): JSX.Element | null {
  if (calls.length === 0) return null;
  const rows = calls.map((call) => ({
    ...call,
    last: changes.findLast((change) => change.call === call.id),
  }));
  return (
    <Panel title="Calls" flush>
      <Table
        label="Calls"
        rows={rows}
        rowKey={({ id }) => id}
        columns={[
          {
            header: 'State',
            width: '9rem',
            cell: ({ last }) => (
              <Badge tone={callTones[last?.state ?? 'queued']}>{last?.state ?? 'queued'}</Badge>
            ),
          },
          { header: 'Operation', cell: ({ operation }) => operation },
          {
            header: 'Call',
            cell: ({ id }) => (
              <code>
                <VisibleText text={id} />
              </code>
            ),
          },
          {
            header: 'Answer',
            cell: ({ last }) => last?.response.map((part) => <MaskedValue key={part.field} {...part} />),
          },
          { header: 'Attempts', align: 'end', cell: ({ last }) => last?.attempts },
        ]}
      />
    </Panel>
  );
}
