import type { JSX } from 'preact';
import type { ConversationSummary } from '../../store/conversations/conversation.js';
import { path } from '../api/api.js';
import { useListing } from '../api/hooks.js';
import { Proposer } from '../denials/cells.js';
import { Page } from '../ui/page.js';
import { Pager } from '../ui/pager.js';
import { Panel } from '../ui/panel.js';
import { EmptyState, Loaded } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { Time } from '../ui/time.js';
import { PinList, StateBadges } from './conversation-facts.js';

const columns: Column<ConversationSummary>[] = [
  {
    header: 'Opened',
    cell: ({ id, opened_at }) => (
      <a href={path`/console/conversations/${id}`}>
        <Time at={opened_at} seconds />
      </a>
    ),
  },
  { header: 'User', cell: ({ user, agent }) => <Proposer actor={user} agent={agent} /> },
  { header: 'State', cell: (row) => <StateBadges {...row} /> },
  { header: 'Pins', cell: ({ pins }) => <PinList pins={pins} /> },
  { header: 'Messages', align: 'end', cell: ({ messages }) => messages },
];

export function ConversationsPage(): JSX.Element {
  const listing = useListing<ConversationSummary>('/v1/conversations');
  return (
    <Page title="Conversations" description="What agents were told, and what they proposed. Newest first.">
      <Panel flush>
        <Loaded resource={listing}>
          {({ items }) =>
            items.length === 0 ? (
              <EmptyState icon="speech" title="There are no conversations">
                One appears here when an orchestrator opens it for an agent.
              </EmptyState>
            ) : (
              <Table label="Conversations" columns={columns} rows={items} rowKey={({ id }) => id} />
            )
          }
        </Loaded>
      </Panel>
      <Pager next={listing.data?.next_cursor} />
    </Page>
  );
}
