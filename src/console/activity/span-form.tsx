import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Proposer } from '../../client/activity.js';
import { api, type Listing } from '../api/api.js';
import { useResource } from '../api/hooks.js';
import { ranges, type Filters } from '../denials/filters.js';
import { Button } from '../ui/button.js';
import { Field } from '../ui/field.js';

const between = 'between';
const minuteMs = 60_000;
const periods = [{ value: '', label: 'Any time' }, ...ranges, { value: between, label: 'Between two times' }];

export function SpanForm({
  filters,
  onChange,
}: {
  filters: Filters;
  onChange: (filters: Filters) => void;
}): JSX.Element {
  const seen =
    useResource((signal) => api.get<Listing<Proposer>>('/v1/agents', { signal }), []).data?.items ?? [];
  const [actor, setActor] = useState(filters.actor ?? '');
  const [agent, setAgent] = useState(filters.agent ?? '');
  const [period, setPeriod] = useState((filters.from ?? filters.to) ? between : (filters.range ?? ''));
  const [from, setFrom] = useState(localMinute(filters.from));
  const [to, setTo] = useState(localMinute(filters.to));
  // A field that was not touched keeps the seconds that a link gave it.
  const timeOf = (text: string, given: string | undefined, extraMs: number): string | undefined => {
    if (period !== between || !text) return undefined;
    return text === localMinute(given) ? given : new Date(Date.parse(text) + extraMs).toISOString();
  };
  return (
    <form
      class="activity-form"
      aria-label="Whose activity"
      onSubmit={(event) => {
        event.preventDefault();
        onChange({
          actor: actor.trim() && actor,
          agent: agent.trim() && agent,
          range: period === between ? undefined : period,
          from: timeOf(from, filters.from, 0),
          to: timeOf(to, filters.to, minuteMs - 1),
        });
      }}
    >
      <Field
        label="User"
        value={actor}
        onChange={setActor}
        suggestions={seen.map((each) => each.user ?? each.actor)}
      />
      <Field
        label="Agent"
        value={agent}
        onChange={setAgent}
        suggestions={seen.flatMap((each) => each.agent ?? [])}
      />
      <Field label="Period" value={period} onChange={setPeriod} options={periods} />
      {period === between && (
        <>
          <Field label="From" type="datetime-local" value={from} onChange={setFrom} />
          <Field label="To" type="datetime-local" value={to} onChange={setTo} />
        </>
      )}
      <Button type="submit" variant="primary">
        Show
      </Button>
    </form>
  );
}

/** As a `datetime-local` field takes it. */
function localMinute(time: string | undefined): string {
  const date = new Date(time ?? NaN);
  if (Number.isNaN(date.getTime())) return '';
  return new Date(date.getTime() - date.getTimezoneOffset() * minuteMs).toISOString().slice(0, 16);
}
