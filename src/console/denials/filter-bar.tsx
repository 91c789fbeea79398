import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { denialFilterNames, type DenialFilterName } from '../../core/log/denial-report.js';
import { Button } from '../ui/button.js';
import { Field } from '../ui/field.js';
import { Icon } from '../ui/icon.js';
import { Time } from '../ui/time.js';
import { VisibleText } from '../ui/visible-text.js';
import { lookOf } from './effect-badge.js';
import { filterLabels, noFilters, ranges, useFilters, useValueSearch } from './filters.js';
import { stageLabel, stageLabels } from './pipeline-path.js';

const searchKeys = [
  { value: 'value', label: 'Value' },
  ...(['actor', 'agent', 'action', 'rule', 'field', 'decision', 'from', 'to'] as const).map((name) => ({
    value: name,
    label: filterLabels[name],
  })),
];

const stageOptions = [
  { value: '', label: 'Any stage' },
  ...Object.entries(stageLabels).map(([value, label]) => ({ value, label })),
];

/** The form takes whole minutes, and To includes all of its minute. */
const restOfMinuteMs = { from: 0, to: 59_999 };

export function FilterBar(): JSX.Element {
  const { value, search } = useValueSearch();
  const [filters, change] = useFilters();
  const [key, setKey] = useState('value');
  const [typed, setTyped] = useState('');
  const isTime = key === 'from' || key === 'to';
  const hasSpan = (filters.from ?? filters.to) !== undefined;
  const isUnknownRange =
    filters.range !== undefined && !ranges.some((range) => range.value === filters.range);
  const active = denialFilterNames.filter((name) => filters[name] !== undefined);

  function submit(event: Event): void {
    event.preventDefault();
    const text = typed.trim();
    if (text === '') return;
    if (key === 'value') search(text.replace(/^"(\s.*|.*\s)"$/, '$1'));
    else if (isTime)
      change({ [key]: new Date(Date.parse(text) + restOfMinuteMs[key]).toISOString(), range: undefined });
    else change({ [key]: text });
    setTyped('');
  }

  return (
    <div class="stack stack-tight">
      <form class="denials-filters" role="search" onSubmit={submit}>
        <Field
          label="Search by"
          value={key}
          options={searchKeys}
          onChange={(chosen) => {
            setKey(chosen);
            setTyped('');
          }}
        />
        <Field
          label={isTime ? 'Date and time' : `Exact ${key}`}
          type={isTime ? 'datetime-local' : 'search'}
          value={typed}
          onChange={setTyped}
          placeholder={key === 'value' ? 'An address, account or amount that was refused' : undefined}
        />
        <Button type="submit" icon="search">
          Search
        </Button>
        <Field
          label="Stage"
          value={filters.stage ?? ''}
          options={stageOptions}
          onChange={(stage) => {
            change({ stage });
          }}
        />
        <Field
          label="Period"
          value={hasSpan ? 'span' : (filters.range ?? '')}
          options={[
            { value: '', label: 'All time' },
            ...ranges,
            ...(isUnknownRange ? [{ value: filters.range ?? '', label: 'Unknown period' }] : []),
            ...(hasSpan ? [{ value: 'span', label: 'Chosen span' }] : []),
          ]}
          onChange={(range) => {
            change({ range, from: undefined, to: undefined });
          }}
        />
      </form>
      {(active.length > 0 || value) && (
        <div class="row">
          {value && (
            <Chip
              label="Value"
              onRemove={() => {
                search('');
              }}
            >
              “<VisibleText text={value} />”
            </Chip>
          )}
          {active.map((name) => (
            <Chip
              key={name}
              label={filterLabels[name]}
              onRemove={() => {
                change({ [name]: undefined });
              }}
            >
              <FilterValue name={name} text={filters[name] ?? ''} />
            </Chip>
          ))}
          <Button
            variant="quiet"
            onClick={() => {
              search('', noFilters);
            }}
          >
            Clear all
          </Button>
        </div>
      )}
    </div>
  );
}

/** A filter's value, in the words that the page uses for it. */
export function FilterValue({ name, text }: { name: DenialFilterName; text: string }): JSX.Element {
  if ((name === 'from' || name === 'to') && text.includes('T') && !Number.isNaN(Date.parse(text)))
    return <Time at={text} />;
  if (name === 'effect') return <VisibleText text={lookOf(text).label} />;
  return <VisibleText text={name === 'stage' ? stageLabel(text) : text} />;
}

function Chip({
  label,
  onRemove,
  children,
}: {
  label: string;
  onRemove: () => void;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <button type="button" class="denials-chip" onClick={onRemove}>
      <span class="visually-hidden">Remove filter </span>
      <span class="muted">{label}</span> <span>{children}</span>
      <Icon name="close" />
    </button>
  );
}
