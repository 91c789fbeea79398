import type { ComponentChildren, JSX } from 'preact';
import type { Values } from '../api/api.js';
import { ValueView } from '../ui/value-view.js';
import type { Origin } from '../../core/fence/fence.js';

interface FieldRowsProps {
  readonly values: Values;
  readonly originOf: (name: string) => Origin | undefined;
  readonly supplied?: readonly string[];
  readonly withheld?: readonly string[];
}

export function FieldRows({ values, originOf, supplied, withheld }: FieldRowsProps): JSX.Element {
  return (
    <dl class="field-rows">
      {Object.entries(values).map(([name, value]) => (
        <FieldRow key={name} name={name} isSupplied={supplied?.includes(name)}>
          <ValueView value={value} origin={originOf(name)} />
        </FieldRow>
      ))}
      {withheld?.map((name) => (
        <WithheldRow key={name} name={name} />
      ))}
    </dl>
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
