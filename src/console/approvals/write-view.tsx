import type { JSX } from 'preact';
import { writeJson } from '../../client/exact-json.js';
import { Badge } from '../ui/badge.js';
import { Panel } from '../ui/panel.js';
import { currencyOf, ValueView } from '../ui/value-view.js';
import { VisibleText } from '../ui/visible-text.js';
import { fieldOf, type HeldWrite } from './approval-request.js';
import { Concealable, FieldRow, FieldRows, WithheldRow } from './field-rows.js';

const operations = {
  create: { tone: 'success', label: 'Create' },
  update: { tone: 'accent', label: 'Update' },
  delete: { tone: 'danger', label: 'Delete' },
} as const;

export function WriteView({ write }: { write: HeldWrite }): JSX.Element {
  const { operation, entity, id, before, after, supplied, withheld, partial } = write;
  const { tone, label } = operations[operation];
  const origins = after ? write.untrusted : write.untrusted_before;
  return (
    <Panel
      flush
      title={
        <span class="row">
          <Badge tone={tone}>{label}</Badge> {entity}
        </span>
      }
      actions={
        id !== null && (
          <code class="muted small">
            <VisibleText text={id} />
          </code>
        )
      }
    >
      {before && after ? (
        <Changes write={write} />
      ) : (
        <FieldRows
          values={after ?? before ?? {}}
          originOf={(name) => fieldOf(origins, name)}
          currencies={write.currencies}
          concealed={write.sensitive}
          supplied={supplied}
          withheld={withheld}
        />
      )}
      {partial && (
        <p class="panel-note">
          Fields that you may not read are left out. Every field that gets a new value is named above.
        </p>
      )}
    </Panel>
  );
}

/** What changes comes first. The rest is there for context. */
function Changes({ write }: { write: HeldWrite }): JSX.Element {
  const { before, after, untrusted, untrusted_before, supplied, change = {} } = write;
  const { running = [], cleared = [], withheld = [], sensitive, currencies } = write;
  const names = Object.keys({ ...before, ...after }).filter((name) => !withheld.includes(name));
  const isChanged = (name: string): boolean =>
    writeJson(fieldOf(before, name)) !== writeJson(fieldOf(after, name));
  const isClosed = write.partial && Object.keys(before ?? {}).length === 0;
  const asOf = (name: string): string => (running.includes(name) ? ', as proposed' : '');
  const valueAfter = (name: string): JSX.Element => (
    <ValueView
      value={fieldOf(after, name)}
      origin={fieldOf(untrusted, name)}
      currency={currencyOf(currencies, name)}
    />
  );
  return (
    <dl class="field-rows">
      {Object.entries(change).map(([name, value]) => (
        <FieldRow key={`change ${name}`} name={name}>
          <span class="change-label">{Array.isArray(value) ? 'Gains' : 'Changes by'}</span>
          <ValueView
            value={value}
            origin={fieldOf(untrusted, name)}
            currency={currencyOf(currencies, name)}
          />
          {running.includes(name) && (
            <p class="muted small">You approve this change. It applies to whatever {name} is by then.</p>
          )}
        </FieldRow>
      ))}
      {cleared.map((name) => (
        <FieldRow key={name} name={name} isSupplied={supplied.includes(name)}>
          Cleared
        </FieldRow>
      ))}
      {withheld
        .filter((name) => !Object.hasOwn(change, name))
        .map((name) => (
          <WithheldRow key={name} name={name} />
        ))}
      {names.filter(isChanged).map((name) => (
        <FieldRow key={name} name={name} isSupplied={supplied.includes(name)}>
          <div class="change">
            <div>
              <span class="change-label">Before{asOf(name)}</span>
              {isClosed ? (
                <span class="muted">Not shown</span>
              ) : (
                <Concealable isConcealed={sensitive?.includes(name)}>
                  <ValueView
                    value={fieldOf(before, name)}
                    origin={fieldOf(untrusted_before, name)}
                    currency={currencyOf(currencies, name)}
                  />
                </Concealable>
              )}
            </div>
            <div class="change-after">
              <span class="change-label">After{asOf(name)}</span>
              {valueAfter(name)}
            </div>
          </div>
        </FieldRow>
      ))}
      {names
        .filter((name) => !isChanged(name))
        .map((name) => (
          <FieldRow key={name} name={name}>
            <div class="unchanged">
              {valueAfter(name)} <span class="small">unchanged</span>
            </div>
          </FieldRow>
        ))}
    </dl>
  );
}
