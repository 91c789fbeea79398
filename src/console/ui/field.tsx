import type { JSX } from 'preact';
import { useId } from 'preact/hooks';

interface FieldProps {
  readonly label: string;
  readonly value: string;
  readonly onChange: (value: string) => void;
  readonly hint?: string;
  readonly error?: string;
  /** Makes it a choice among these. */
  readonly options?: readonly { readonly value: string; readonly label: string }[];
  /** Offered while typing. Any other text may be given too. */
  readonly suggestions?: readonly string[];
  readonly type?: 'text' | 'search' | 'date' | 'datetime-local';
  readonly placeholder?: string;
}

export function Field(props: FieldProps): JSX.Element {
  const { label, value, onChange, error, options, suggestions, type = 'text', placeholder } = props;
  const id = useId();
  const note = error ?? props.hint;
  const control = {
    id,
    value,
    class: 'input',
    'aria-invalid': error !== undefined,
    'aria-describedby': note && `${id}-note`,
    onInput(event: { currentTarget: { value: string } }): void {
      onChange(event.currentTarget.value);
    },
  };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {options ? (
        <select {...control}>
          {options.map((option) => (
            <option key={option.value} value={option.value}>
              {option.label}
            </option>
          ))}
        </select>
      ) : (
        <input
          {...control}
          // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-assertion -- Preact's types take one kind of input at a time.
          type={type as 'text'}
          placeholder={placeholder}
          list={suggestions && `${id}-list`}
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
        />
      )}
      {suggestions && (
        <datalist id={`${id}-list`}>
          {[...new Set(suggestions)].map((each) => (
            <option key={each} value={each} />
          ))}
        </datalist>
      )}
      {note && (
        <p id={`${id}-note`} class={error && 'field-error'}>
          {note}
        </p>
      )}
    </div>
  );
}
