import './conversations.css';
import type { JSX } from 'preact';
import { api, path } from '../api/api.js';
import { useResource } from '../api/hooks.js';
import { useQuery, type PageProps } from '../app/location.js';
import { holds, useMe } from '../session/me.js';
import { Facts, Panel } from '../ui/panel.js';
import { Notice } from '../ui/notice.js';
import { Page } from '../ui/page.js';
import { Pager } from '../ui/pager.js';
import { EmptyState, Loaded } from '../ui/states.js';
import { Time } from '../ui/time.js';
import { VisibleText } from '../ui/visible-text.js';
import type { ConversationTimeline } from '../../server/api/conversations/conversations.schemas.js';
import { PinList, StateBadges } from './conversation-facts.js';
import { DecisionItem, MessageItem } from './timeline-items.js';

const refreshMs = 2000;

export function ConversationPage({ id }: PageProps): JSX.Element {
  const cursor = useQuery()[0].get('cursor');
  // A conversation that has ended still gains the reviews of its held proposals.
  const conversation = useResource(
    (signal) => api.get<ConversationTimeline>(path`/v1/conversations/${id}`, { query: { cursor }, signal }),
    [id, cursor],
    { refreshMs },
  );
  return (
    <Page
      narrow
      title="Conversation"
      description={
        <code>
          <VisibleText text={id} />
        </code>
      }
      back={{ href: '/console/conversations', label: 'Conversations' }}
      actions={conversation.data && <StateBadges {...conversation.data} />}
    >
      <Loaded resource={conversation}>
        {(data) => <Conversation key={`${id} ${cursor ?? ''}`} {...data} />}
      </Loaded>
      <Pager next={conversation.data?.next_cursor} />
    </Page>
  );
}

function Conversation(conversation: ConversationTimeline): JSX.Element {
  const { user, agent, pins, opened_at, expires_at, ended, timeline } = conversation;
  const isFirstMarked = useQuery()[0].has('marked');
  const mayReadText = holds(useMe(), 'conversation.read');
  return (
    <>
      <Panel>
        <Facts
          facts={{
            User: <VisibleText text={user} />,
            Agent: agent !== null && <VisibleText text={agent} />,
            Pins: <PinList pins={pins} />,
            Opened: <Time at={opened_at} />,
            [ended ? 'Ended' : 'Expires']: <Time at={expires_at} />,
          }}
        />
      </Panel>
      {ended && <Notice tone="neutral">The text of its messages was erased when it ended.</Notice>}
      {!ended && !mayReadText && (
        <Notice tone="neutral">
          Reading the text of messages needs the grant <code>conversation.read</code>.
        </Notice>
      )}
      <Panel title="Timeline" flush>
        <div role="log" aria-label="Timeline">
          {timeline.length === 0 ? (
            <EmptyState icon="speech" title="Nothing has been said or proposed" />
          ) : (
            <ol class="talk">
              {timeline.map((event, index) =>
                event.type === 'message' ? (
                  <MessageItem key={index} {...event} isMarked={isFirstMarked && index === 0} />
                ) : (
                  <DecisionItem key={index} {...event} />
                ),
              )}
            </ol>
          )}
        </div>
      </Panel>
    </>
  );
}
