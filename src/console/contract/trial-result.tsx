import type { JSX } from 'preact';
import { writeJson } from '../../client/exact-json.js';
import type { Value } from '../api/api.js';
import { PipelinePath } from '../denials/pipeline-path.js';
import { Badge } from '../ui/badge.js';
import { Panel } from '../ui/panel.js';
import { Table, type Column } from '../ui/table.js';
import type { Currencies } from '../../core/contract/currencies.js';
import { currencyOf, ValueView } from '../ui/value-view.js';
import { VisibleText } from '../ui/visible-text.js';
import type { TrialDecision } from './use-analysis.js';
import { Worded } from './worded.js';
import { approversOf } from '../approvals/outcome.js';

const outcomes = {
  allowed: { tone: 'success', icon: 'check', label: 'Allowed' },
  pending: { tone: 'warning', icon: 'clock', label: 'Held for approval' },
  denied: { tone: 'danger', icon: 'ban', label: 'Denied' },
} as const;

export function OutcomeBadge({ outcome }: Pick<TrialDecision, 'outcome'>): JSX.Element {
  const { tone, icon, label } = outcomes[outcome];
  return (
    <span role="status">
      <Badge tone={tone} icon={icon}>
        {label}
      </Badge>
    </span>
  );
}

export function TrialResult({
  decision: { outcome, findings, awaiting, returns, withheld = [], writes, calls },
}: {
  decision: TrialDecision;
}): JSX.Element {
  const would = outcome === 'pending' ? 'Once approved, it would' : 'It would';
  return (
    <div class="stack">
      <Panel>
        <div class="stack">
          <PipelinePath outcome={outcome} findings={findings} />
          {findings.map(({ rule, message }, index) => (
            <p key={index}>
              <code>{rule}</code>{' '}
              <span class="muted">
                <Worded text={message} />
              </span>
            </p>
          ))}
          {awaiting.map((hold, index) => (
            <p key={index}>
              <code>{hold.rule}</code> <span class="muted">waits for {approversOf(hold)}.</span>
            </p>
          ))}
          {writes.length + calls.length === 0 && <p class="muted">Nothing would be written or sent.</p>}
        </div>
      </Panel>
      <div class="playground-writes">
        {returns && (
          <Panel title="It would return" flush>
            <Table
              label="Returned values"
              rows={[...Object.keys(returns), ...withheld]}
              rowKey={(name) => name}
              columns={[
                nameColumn,
                {
                  header: 'Value',
                  cell: (name) =>
                    withheld.includes(name) ? (
                      <Badge tone="warning">Withheld</Badge>
                    ) : (
                      <ValueView value={returns[name]} />
                    ),
                },
              ]}
              scrolls
            />
          </Panel>
        )}
        {writes.map(({ operation, entity, id, before, after, currencies }, index) => (
          <Panel
            key={index}
            title={`${would} ${operation} ${entity}`}
            actions={
              <code class="small muted">
                <VisibleText text={id} />
              </code>
            }
            flush
          >
            <Table
              label={`Write ${index + 1}`}
              rows={Object.keys({ ...before, ...after })}
              rowKey={(name) => name}
              columns={[
                fieldColumn(before, after),
                ...valueColumn('Before', before, currencies),
                ...valueColumn('After', after, currencies),
              ]}
              scrolls
            />
          </Panel>
        ))}
        {calls.map(({ id, operation, arguments: args, currencies }, index) => (
          <Panel key={id} title={`${would} call ${operation}`} flush>
            <Table
              label={`Call ${index + 1}`}
              rows={Object.keys(args)}
              rowKey={(name) => name}
              columns={[nameColumn, ...valueColumn('Value', args, currencies)]}
              scrolls
            />
          </Panel>
        ))}
      </div>
    </div>
  );
}

const nameColumn: Column<string> = { header: 'Field', width: '30%', cell: (name) => <code>{name}</code> };

type Fields = Readonly<Record<string, Value>> | null;

function fieldColumn(before: Fields, after: Fields): Column<string> {
  return {
    ...nameColumn,
    cell: (name) => (
      <>
        <code>{name}</code>{' '}
        {before && after && writeJson(before[name]) !== writeJson(after[name]) && (
          <Badge tone="accent">Changed</Badge>
        )}
      </>
    ),
  };
}

function valueColumn(header: string, values: Fields, currencies?: Currencies): Column<string>[] {
  return values
    ? [{ header, cell: (name) => <ValueView value={values[name]} currency={currencyOf(currencies, name)} /> }]
    : [];
}
