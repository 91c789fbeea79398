import type { JSX } from 'preact';
import { useMemo, useRef } from 'preact/hooks';
import type { ExportFormat } from '../../core/log/denial-report.js';
import { api } from '../api/api.js';
import { useAction } from '../api/hooks.js';
import { Button } from '../ui/button.js';
import { ErrorNotice, Notice } from '../ui/notice.js';
import { Page } from '../ui/page.js';
import { ChartPanel } from './chart-panel.js';
import { EffectTotals, TopList } from './counts.js';
import { claimsOfRows } from './evidence/claims.js';
import { LogAlarm } from './evidence/log-alarm.js';
import { LogBadge } from './evidence/log-badge.js';
import { useLogCheck } from './evidence/log-checker.js';
import { FeedPanel } from './feed-panel.js';
import { FilterBar } from './filter-bar.js';
import { faultOf, queryOf, useFilters, useValueSearch, type Filters } from './filters.js';
import { saveFile } from './save-file.js';
import { useFeed } from './use-feed.js';
import './denials.css';

const heading = { title: 'Denials', description: 'What the contract stopped, corrected or noted.' };

export function DenialsPage(): JSX.Element {
  const [filters] = useFilters();
  const { value, isLost, search } = useValueSearch();
  const fault = faultOf(filters);
  if (!fault && !isLost) return <Denials filters={filters} value={value} />;
  return (
    <Page {...heading}>
      <FilterBar />
      {fault ? (
        <Notice tone="warning" title="These filters cannot be used">
          {fault}
        </Notice>
      ) : (
        <Notice tone="warning" title="This address is of a search by value, and lacks the value">
          <p>A searched value is never put in an address. Type it in above to see the same findings.</p>
          <Button
            onClick={() => {
              search('');
            }}
          >
            Go on without it
          </Button>
        </Notice>
      )}
    </Page>
  );
}

function Denials({ filters, value }: { filters: Filters; value: string }): JSX.Element {
  const isBeingChecked = useRef(false);
  const feed = useFeed(filters, value, isBeingChecked);
  const rows = feed.page.data?.items;
  const check = useLogCheck(
    useMemo(
      () => (feed.page.error ? claimsOfRows(rows ?? []) : rows && claimsOfRows(rows)),
      [rows, feed.page.error],
    ),
  );
  isBeingChecked.current = check.isPending;
  const download = useAction(async (format: ExportFormat) => {
    const response = await api.download('/v1/denials/export', { query: { ...queryOf(filters), format } });
    saveFile(`denials.${format}`, await response.blob());
  });
  // Exports and counts take no value, so beside a search they would answer another question.
  const actions = (
    <>
      <LogBadge check={check} items="rows" />
      {!value && (
        <>
          <Button
            icon="download"
            label="Export CSV"
            busy={download.busy}
            onClick={() => {
              download.run('csv');
            }}
          >
            CSV
          </Button>
          <Button
            icon="download"
            label="Export JSON Lines"
            busy={download.busy}
            onClick={() => {
              download.run('jsonl');
            }}
          >
            JSON Lines
          </Button>
        </>
      )}
    </>
  );
  return (
    <Page {...heading} actions={actions}>
      <LogAlarm check={check} />
      <ErrorNotice error={download.error} title="The export failed" />
      <FilterBar />
      {!value && (
        <>
          <EffectTotals />
          <ChartPanel />
        </>
      )}
      <div class="denials-columns">
        <FeedPanel feed={feed} isFiltered={Object.keys(filters).length > 0} isSearch={value !== ''} />
        {!value && (
          <div class="denials-tops">
            <TopList by="rule" />
            <TopList by="actor" />
            <TopList by="agent" />
          </div>
        )}
      </div>
    </Page>
  );
}
