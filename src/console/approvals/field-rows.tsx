import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Currencies } from '../../core/contract/currencies.js';
import type { Values } from '../api/api.js';
import { Button } from '../ui/button.js';
import { currencyOf, ValueView } from '../ui/value-view.js';
import type { Origin } from '../../core/fence/fence.js';

interface FieldRowsProps {
  readonly values: Values;
  readonly originOf: (name: string) => Origin | undefined;
  readonly currencies?: Currencies;
  readonly concealed?: readonly string[];
  readonly supplied?: readonly string[];
  readonly withheld?: readonly string[];
}

export function FieldRows({
  values,
  originOf,
  currencies,
  concealed,
  supplied,
  withheld,
}: FieldRowsProps): JSX.Element {
  return (
    <dl class="field-rows">
      {Object.entries(values).map(([name, value]) => (
        <FieldRow key={name} name={name} isSupplied={supplied?.includes(name)}>
          <Concealable isConcealed={concealed?.includes(name)}>
            <ValueView value={value} origin={originOf(name)} currency={currencyOf(currencies, name)} />
          </Concealable>
        </FieldRow>
      ))}
      {withheld?.map((name) => (
        <WithheldRow key={name} name={name} />
      ))}
    </dl>
  );
}

/** For a sensitive value that is stored now. What would be written is never concealed, since that is what is approved. */
export function Concealable(props: { isConcealed?: boolean; children: ComponentChildren }): JSX.Element {
  const [isRevealed, setRevealed] = useState(false);
  if (!props.isConcealed || isRevealed) return <>{props.children}</>;
  return (
    <Button
      icon="lock"
      onClick={() => {
        setRevealed(true);
      }}
    >
      Show sensitive value
    </Button>
  );
}

export function WithheldRow({ name }: { name: string }): JSX.Element {
  return (
    <FieldRow name={name}>
      <span class="muted">Withheld: it comes from a record that you may not read.</span>
    </FieldRow>
  );
}

export function FieldRow(props: {
  name: string;
  isSupplied?: boolean;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <div>
      <dt>
        {props.name} {props.isSupplied && <span class="supplied">Proposer's choice</span>}
      </dt>
      <dd>{props.children}</dd>
    </div>
  );
}
