import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Badge } from '../ui/badge.js';

const tickMs = 1000;
const urgentSeconds = 600;

export function TimeLeft({ until }: { until: string }): JSX.Element {
  const [nowMs, setNowMs] = useState(Date.now());
  useEffect(() => {
    const timer = setInterval(() => {
      setNowMs(Date.now());
    }, tickMs);
    return () => {
      clearInterval(timer);
    };
  }, []);
  const seconds = Math.floor((Date.parse(until) - nowMs) / 1000);
  return (
    <Badge tone={seconds < urgentSeconds ? 'danger' : 'neutral'} icon="clock" title={`Until ${until}`}>
      <span class="figure">{seconds > 0 ? `${roughly(seconds)} left` : 'Expired'}</span>
    </Badge>
  );
}

function roughly(seconds: number): string {
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (hours >= 48) return `${Math.floor(hours / 24)} days`;
  if (hours > 0) return `${hours} h ${minutes % 60} min`;
  return minutes > 0 ? `${minutes} min` : `${seconds} s`;
}
