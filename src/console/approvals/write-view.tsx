import type { JSX } from 'preact';
import { writeJson } from '../../client/exact-json.js';
import { Badge } from '../ui/badge.js';
import { Panel } from '../ui/panel.js';
import { ValueView } from '../ui/value-view.js';
import { VisibleText } from '../ui/visible-text.js';
import { fieldOf, type HeldWrite } from './approval-request.js';
import { FieldRow, FieldRows } from './field-rows.js';

const operations = {
  create: { tone: 'success', label: 'Create' },
  update: { tone: 'accent', label: 'Update' },
  delete: { tone: 'danger', label: 'Delete' },
} as const;

export function WriteView({ write }: { write: HeldWrite }): JSX.Element {
  const { operation, entity, id, before, after, supplied, partial } = write;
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
        <code class="muted small">
          <VisibleText text={id} />
        </code>
      }
    >
      {before && after ? (
        <Changes write={write} />
      ) : (
        <FieldRows
          values={after ?? before ?? {}}
          originOf={(name) => fieldOf(origins, name)}
          supplied={supplied}
        />
      )}
      {partial && (
        <p class="panel-note">
          Fields that you may not read are left out. None of them is given a new value.
        </p>
      )}
    </Panel>
  );
}

/** What changes comes first. The rest is there for context. */
function Changes({ write }: { write: HeldWrite }): JSX.Element {
  const { before, after, untrusted, untrusted_before, supplied } = write;
  const names = Object.keys({ ...before, ...after });
  const isChanged = (name: string): boolean =>
    writeJson(fieldOf(before, name)) !== writeJson(fieldOf(after, name));
  const valueAfter = (name: string): JSX.Element => (
    <ValueView value={fieldOf(after, name)} origin={fieldOf(untrusted, name)} />
  );
  return (
    <dl class="field-rows">
      {names.filter(isChanged).map((name) => (
        <FieldRow key={name} name={name} isSupplied={supplied.includes(name)}>
          <div class="change">
            <div>
              <span class="change-label">Before</span>
              <ValueView value={fieldOf(before, name)} origin={fieldOf(untrusted_before, name)} />
            </div>
            <div class="change-after">
              <span class="change-label">After</span>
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
