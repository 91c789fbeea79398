import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { dimensions, type DenialCounts } from '../../core/log/denial-report.js';
import { useQuery } from '../app/location.js';
import { Button } from '../ui/button.js';
import { Field } from '../ui/field.js';
import { Panel } from '../ui/panel.js';
import { Loaded } from '../ui/states.js';
import { Table } from '../ui/table.js';
import { Time, utcDay } from '../ui/time.js';
import { CountKey, useCounts } from './counts.js';
import { filterLabels, useFilters } from './filters.js';
import { colourOf, intervalMs, StackedBars } from './stacked-bars.js';

const options = dimensions.map((value) => ({ value, label: filterLabels[value] }));

interface ViewProps {
  readonly counts: DenialCounts;
  readonly onSpan: (startMs: number, endMs: number) => void;
}

export function ChartPanel(): JSX.Element {
  const [query, changeQuery] = useQuery();
  const [filters, change] = useFilters();
  const [isTable, setTable] = useState(false);
  const by = dimensions.find((name) => name === query.get('by')) ?? 'rule';
  const View = isTable ? CountsTable : Chart;
  function onSpan(startMs: number, endMs: number): void {
    change({
      from: new Date(startMs).toISOString(),
      to: new Date(endMs - 1).toISOString(),
      range: undefined,
    });
  }
  const actions = (
    <div class="row denials-chart-actions">
      <Field
        label="Stack by"
        value={by}
        options={options}
        onChange={(name) => {
          changeQuery({ by: name });
        }}
      />
      <Button
        pressed={isTable}
        onClick={() => {
          setTable(!isTable);
        }}
      >
        Table
      </Button>
    </div>
  );
  return (
    <Panel title="Findings over time" actions={actions} flush>
      <div class="denials-chart">
        <Loaded resource={useCounts(by, filters)}>
          {(counts) =>
            counts.buckets.length === 0 ? (
              <p class="denials-chart-empty muted">Nothing to draw</p>
            ) : (
              <View counts={counts} onSpan={onSpan} />
            )
          }
        </Loaded>
      </div>
    </Panel>
  );
}

/** The legend gives the totals, or the figures of the bar under the pointer. */
function Chart({ counts, onSpan }: ViewProps): JSX.Element {
  const [pointedMs, setPointed] = useState<number>();
  const pointed = pointedMs === undefined ? undefined : new Date(pointedMs).toISOString();
  const bucket = counts.buckets.find(({ at }) => at === pointed);
  return (
    <div class="denials-figure">
      <StackedBars counts={counts} onPoint={setPointed} onSpan={onSpan} />
      <div class="denials-legend small">
        <p class="muted">
          {pointed ? (
            <>
              The {counts.interval} from <BarStart at={pointed} interval={counts.interval} />
            </>
          ) : (
            `Per ${counts.interval === 'day' ? 'day in UTC' : counts.interval}. Drag to choose a span.`
          )}
        </p>
        <ul>
          {counts.totals.map(({ key, count }, place) => (
            <li key={key} style={{ '--swatch': `var(${colourOf(key, place)})` }}>
              <CountKey by={counts.by} name={key} />
              <span class="figure">{(pointed ? countIn(bucket, key) : count).toLocaleString()}</span>
            </li>
          ))}
        </ul>
      </div>
    </div>
  );
}

function CountsTable({ counts: { buckets, totals, interval, by }, onSpan }: ViewProps): JSX.Element {
  return (
    <Table
      label={`Findings per ${interval}`}
      scrolls
      rows={buckets.toReversed()}
      rowKey={({ at }) => at}
      columns={[
        {
          header: `The ${interval} from`,
          cell: ({ at }) => (
            <button
              type="button"
              class="denials-link"
              onClick={() => {
                onSpan(Date.parse(at), Date.parse(at) + intervalMs[interval]);
              }}
            >
              <BarStart at={at} interval={interval} />
            </button>
          ),
        },
        { header: 'Total', align: 'end', cell: ({ total }) => total.toLocaleString() },
        {
          header: `By ${by}`,
          cell: (bucket) => (
            <div class="row denials-breakdown">
              {totals
                .filter(({ key }) => countIn(bucket, key) > 0)
                .map(({ key }) => (
                  <span key={key}>
                    <CountKey by={by} name={key} /> <strong>{countIn(bucket, key).toLocaleString()}</strong>
                  </span>
                ))}
            </div>
          ),
        },
      ]}
    />
  );
}

/** The service counts days in UTC. */
function BarStart({ at, interval }: { at: string; interval: DenialCounts['interval'] }): JSX.Element {
  return interval === 'day' ? <time dateTime={at}>{utcDay(at)}, 00:00 UTC</time> : <Time at={at} />;
}

/** A key is someone's text, and may be `constructor`. */
function countIn(bucket: DenialCounts['buckets'][number] | undefined, key: string): number {
  return bucket && Object.hasOwn(bucket.counts, key) ? (bucket.counts[key] ?? 0) : 0;
}
