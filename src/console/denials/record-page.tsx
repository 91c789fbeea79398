import type { JSX } from 'preact';
import { api, path, type Listing } from '../api/api.js';
import { useResource } from '../api/hooks.js';
import { useQuery } from '../app/location.js';
import { Page } from '../ui/page.js';
import { Panel } from '../ui/panel.js';
import { EmptyState, Loaded } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { VisibleText } from '../ui/visible-text.js';
import type { RecordEvent } from '../../server/api/audit/log.schemas.js';
import { ActionName, ContractLink, DecisionLink, Proposer } from './cells.js';
import { Pager, usePages } from './paging.js';

const columns: readonly Column<RecordEvent>[] = [
  { header: 'Time', width: '9rem', cell: (event) => <DecisionLink {...event} /> },
  { header: 'Change', cell: ({ operation }) => operation },
  { header: 'Action', cell: ({ action }) => <ActionName action={action} /> },
  { header: 'Actor', cell: (event) => <Proposer {...event} /> },
  {
    header: 'Approved by',
    cell: ({ approved_by }) =>
      approved_by === null ? <span class="muted">Not held</span> : <VisibleText text={approved_by} />,
  },
  { header: 'Contract', cell: ({ contract }) => <ContractLink id={contract} /> },
  { header: 'Version', align: 'end', cell: ({ version }) => version },
];

export function RecordPage(): JSX.Element {
  const [query] = useQuery();
  const [entity, id] = [query.get('entity') ?? '', query.get('id') ?? ''];
  const route = path`/v1/audit/records/${entity}/${id}`;
  const pages = usePages();
  const { cursor } = pages;
  const events = useResource(
    (signal) => api.get<Listing<RecordEvent>>(route, { query: { cursor }, signal }),
    [route, cursor],
  );
  return (
    <Page
      title="Record history"
      description={
        <code>
          <VisibleText text={`${entity} ${id}`} />
        </code>
      }
      back={{ href: '/console/denials', label: 'Denials' }}
    >
      <Panel title="Decisions that wrote it" flush>
        <Loaded resource={events}>
          {({ items, next_cursor }) =>
            items.length === 0 ? (
              <EmptyState icon="search" title="No decision has written this record" />
            ) : (
              <>
                <Table label="Decisions" columns={columns} rows={items} rowKey={(_, index) => index} />
                <Pager pages={pages} next={next_cursor} />
              </>
            )
          }
        </Loaded>
      </Panel>
    </Page>
  );
}
