import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { DenialRow } from '../../core/log/denial-report.js';
import { Badge } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { Panel } from '../ui/panel.js';
import { EmptyState, Loaded } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { VisibleText } from '../ui/visible-text.js';
import { ActionName, DecisionLink, MaskedValue, Proposer, RuleLink } from './cells.js';
import { EffectBadge } from './effect-badge.js';
import { Pager } from './paging.js';
import { stageLabel } from './pipeline-path.js';
import type { Feed } from './use-feed.js';

const statusLabels = {
  live: 'Live',
  paused: 'Paused',
  reading: 'Paused while you read',
  older: 'Older rows',
};

const columns: readonly Column<DenialRow>[] = [
  { header: 'Time', width: '9.25rem', cell: (row) => <DecisionLink {...row} /> },
  { header: 'Effect', width: '7.25rem', cell: ({ effect }) => <EffectBadge effect={effect} /> },
  {
    header: 'Rule',
    width: '19%',
    cell: (row) => (
      <>
        <RuleLink {...row} />
        <div class="muted small">{stageLabel(row.stage)}</div>
      </>
    ),
  },
  {
    header: 'Action',
    width: '15%',
    cell: ({ action, dry_run }) => (
      <>
        <ActionName action={action} />
        {dry_run && <div class="muted small">Dry run</div>}
      </>
    ),
  },
  { header: 'Actor', width: '20%', cell: (row) => <Proposer {...row} /> },
  {
    header: 'Value',
    cell: (row) =>
      row.found_in === undefined ? (
        <MaskedValue {...row} />
      ) : (
        <>
          <VisibleText text={row.found_in ?? 'An unknown field'} />
          <div class="muted small">held the value. The finding is not about it.</div>
        </>
      ),
  },
];

interface FeedPanelProps {
  readonly feed: Feed;
  readonly isFiltered: boolean;
  readonly isSearch: boolean;
}

export function FeedPanel({ feed, isFiltered, isSearch }: FeedPanelProps): JSX.Element {
  const { page, pages, area, status, setPaused } = feed;
  const shownCursor = useRef(pages.cursor);
  // The pager is at the foot, and a new page is read from its head.
  useLayoutEffect(() => {
    if (!page.data || shownCursor.current === pages.cursor) return;
    shownCursor.current = pages.cursor;
    if (pages.cursor) area.current?.closest('section')?.scrollIntoView();
  }, [page.data, pages.cursor]);
  const isLive = status === 'live' && !page.error;
  const actions = (
    <>
      <Badge tone={isLive ? 'success' : 'neutral'}>
        {page.error ? 'Not updating' : statusLabels[status]}
      </Badge>
      {status !== 'older' && (
        <Button
          variant="quiet"
          icon={status === 'paused' ? 'play' : 'pause'}
          label={status === 'paused' ? 'Resume the feed' : 'Pause the feed'}
          onClick={() => {
            setPaused(status !== 'paused');
          }}
        />
      )}
    </>
  );
  return (
    <Panel title={isSearch ? 'Findings with this value' : 'Latest findings'} actions={actions} flush>
      <Loaded resource={page}>
        {({ items, next_cursor }) =>
          items.length > 0 ? (
            <>
              <div ref={area} class="denials-rows">
                <Table
                  label="Findings"
                  columns={columns}
                  rows={items}
                  rowKey={(row, index) => keyOf(items, row, index)}
                />
              </div>
              <Pager pages={pages} next={next_cursor} />
            </>
          ) : (
            <NoRows isFiltered={isFiltered} isSearch={isSearch} />
          )
        }
      </Loaded>
    </Panel>
  );
}

/** Stays the same as newer rows arrive above it. */
function keyOf(rows: readonly DenialRow[], { decision }: DenialRow, index: number): string {
  return `${decision} ${index - rows.findIndex((row) => row.decision === decision)}`;
}

function NoRows({ isFiltered, isSearch }: Omit<FeedPanelProps, 'feed'>): JSX.Element {
  if (!isFiltered && !isSearch) {
    return (
      <EmptyState icon="shield" title="Nothing has been denied yet">
        When the contract stops or corrects a proposal, it appears here.
      </EmptyState>
    );
  }
  return (
    <EmptyState icon="search" title="No findings match">
      {isSearch &&
        'The log keeps only hashes of values, so give the whole value, with the same capitals. If it begins or ends with a space, put it in double quotes. '}
      {isFiltered && 'Remove a filter or choose a longer period.'}
    </EmptyState>
  );
}
