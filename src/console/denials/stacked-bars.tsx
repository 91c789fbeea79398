import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';
import type { DenialCounts } from '../../core/log/denial-report.js';
import { useTheme } from '../shell/theme.js';
import { utcDay } from '../ui/time.js';

export const intervalMs = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };
// eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- uPlot's enum exists only as a type.
const scaleUnit: uPlot.Series.BarsPathBuilderFacetUnit = 1;
const heightPx = 150;
const minBars = 24;
const minDragPx = 4;
const wholeSteps = Array.from({ length: 10 }, (_, power) =>
  [1, 2, 5].map((step) => step * 10 ** power),
).flat();

interface StackedBarsProps {
  readonly counts: DenialCounts;
  /** The start of the bar under the pointer. */
  readonly onPoint: (ms: number | undefined) => void;
  /** Whole bars. The end is not included. */
  readonly onSpan: (startMs: number, endMs: number) => void;
}

/** The custom property that holds a series' colour. */
export function colourOf(key: string, place: number): string {
  return key === 'other' ? '--chart-other' : `--chart-${place + 1}`;
}

export function StackedBars(props: StackedBarsProps): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  const latest = useRef(props);
  latest.current = props;
  const { counts } = props;
  useLayoutEffect(() => {
    const element = holder.current;
    if (!element) return undefined;
    const plot = new uPlot(optionsFor(element, latest), stack(counts), element);
    const observer = new ResizeObserver(() => {
      plot.setSize({ width: element.clientWidth, height: heightPx });
    });
    observer.observe(element);
    return () => {
      observer.disconnect();
      plot.destroy();
    };
  }, [JSON.stringify(counts), useTheme()]);
  const label = `Findings per ${counts.interval}, stacked by ${counts.by}. The Table button gives the same figures.`;
  return <div class="denials-plot" ref={holder} role="img" aria-label={label} />;
}

/** Running totals, tallest first, so that each series is painted over the one above it. */
function stack({ buckets, totals }: DenialCounts): uPlot.AlignedData {
  const counts = buckets.map((bucket) => new Map(Object.entries(bucket.counts)));
  const heights = totals.map((_, place) =>
    counts.map((bucket) =>
      totals.slice(0, place + 1).reduce((sum, { key }) => sum + (bucket.get(key) ?? 0), 0),
    ),
  );
  return [buckets.map(({ at }) => Date.parse(at)), ...heights.reverse()];
}

function optionsFor(element: HTMLElement, props: { readonly current: StackedBarsProps }): uPlot.Options {
  const { interval, buckets, totals } = props.current.counts;
  const stepMs = intervalMs[interval];
  const style = getComputedStyle(element);
  const token = (name: string): string => style.getPropertyValue(name);
  const axis = { stroke: token('--text-muted'), font: `11px ${token('--font')}`, ticks: { show: false } };
  const endMs = Date.parse(buckets.at(-1)?.at ?? '') + stepMs;
  const startMs = Math.min(Date.parse(buckets[0]?.at ?? ''), endMs - minBars * stepMs);
  const barAt = (plot: uPlot, left: number): number => Math.floor(plot.posToVal(left, 'x') / stepMs) * stepMs;
  // Empty buckets are left out, so a bar's width cannot be taken from the distance to its neighbour.
  const paths = uPlot.paths.bars?.({
    disp: {
      x0: { unit: scaleUnit, values: () => buckets.map(({ at }) => Date.parse(at) + 0.1 * stepMs) },
      size: { unit: scaleUnit, values: () => [0.8 * stepMs] },
    },
  });
  return {
    width: element.clientWidth,
    height: heightPx,
    ms: 1,
    // The ticks of a chart by day stand where its bars begin.
    ...(interval === 'day' && { tzDate: (ms) => uPlot.tzDate(new Date(ms), 'Etc/UTC') }),
    padding: [8, 8, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { setScale: false, dist: minDragPx } },
    scales: { x: { range: [startMs, endMs] }, y: { range: (_plot, _min, max) => [0, max * 1.05] } },
    axes: [
      {
        ...axis,
        size: 24,
        space: 70,
        grid: { show: false },
        values: (_plot, ticks) => ticks.map(interval === 'day' ? utcDay : tickLabel),
      },
      {
        ...axis,
        size: 20 + 7 * Math.max(...buckets.map(({ total }) => total)).toLocaleString().length,
        incrs: wholeSteps,
        grid: { stroke: token('--border'), width: 1 },
      },
    ],
    series: [
      {},
      ...totals
        .map(({ key }, place) => ({
          fill: token(colourOf(key, place)),
          width: 0,
          paths,
          points: { show: false },
        }))
        .reverse(),
    ],
    hooks: {
      setCursor: [
        (plot) => {
          const { left = -1 } = plot.cursor;
          props.current.onPoint(left < 0 ? undefined : barAt(plot, left));
        },
      ],
      setSelect: [
        (plot) => {
          const { left, width } = plot.select;
          if (width >= minDragPx) props.current.onSpan(barAt(plot, left), barAt(plot, left + width) + stepMs);
        },
      ],
    },
  };
}

function tickLabel(ms: number): string {
  const date = new Date(ms);
  return date.getHours() + date.getMinutes() === 0
    ? date.toLocaleDateString(undefined, { month: 'short', day: 'numeric' })
    : date.toLocaleTimeString(undefined, { timeStyle: 'short', hourCycle: 'h23' });
}
