import type { ComponentChildren, JSX } from 'preact';

interface PanelProps {
  readonly title?: ComponentChildren;
  readonly actions?: ComponentChildren;
  /** Without padding, for a table or a list. */
  readonly flush?: boolean;
  readonly children: ComponentChildren;
}

export function Panel({ title, actions, flush, children }: PanelProps): JSX.Element {
  return (
    <section class="panel">
      {title && (
        <div class="panel-header">
          <h2>{title}</h2>
          {actions && <div class="row">{actions}</div>}
        </div>
      )}
      {flush ? children : <div class="panel-body">{children}</div>}
    </section>
  );
}

/** Labelled values, side by side. One without a value is left out. */
export function Facts({ facts }: { facts: Readonly<Record<string, ComponentChildren>> }): JSX.Element {
  return (
    <dl class="facts">
      {Object.entries(facts)
        .filter(([, value]) => (value ?? false) !== false)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
