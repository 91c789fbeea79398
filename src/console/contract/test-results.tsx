import type { JSX } from 'preact';
import { Badge } from '../ui/badge.js';
import { Panel } from '../ui/panel.js';
import { Table, type Column } from '../ui/table.js';
import type { TestResult } from '../../core/testing/run-tests.js';
import type { Analysis } from './use-analysis.js';

const columns: Column<TestResult>[] = [
  {
    header: 'Result',
    width: '7rem',
    cell: ({ failure }) =>
      failure ? (
        <Badge tone="danger" icon="close">
          Failed
        </Badge>
      ) : (
        <Badge tone="success" icon="check">
          Passed
        </Badge>
      ),
  },
  {
    header: 'Test',
    cell: ({ file, name, failure }) => (
      <div class="contract-words">
        {name}
        {failure && <p class="muted">{`${file}:${failure.line}, ${failure.step}`}</p>}
        {failure?.differences.map(({ subject, expected, actual }, index) => (
          <p key={index}>
            {subject}: expected <code>{expected}</code>, got <code>{actual}</code>
          </p>
        ))}
      </div>
    ),
  },
];

export function TestResults({
  run: { tests, unfired },
}: {
  run: NonNullable<Analysis['tests']>;
}): JSX.Element {
  const passed = tests.filter(({ failure }) => !failure).length;
  return (
    <Panel title={`${passed} of ${tests.length} passed`} flush>
      <Table label="Tests" columns={columns} rows={tests} rowKey={(_, at) => at} />
      {unfired && unfired.length > 0 && (
        <p class="panel-body muted contract-words">
          No test made these rules fire: <code>{unfired.join(', ')}</code>
        </p>
      )}
    </Panel>
  );
}
