import assert from 'node:assert';
import type { Field } from '../../contract/contract.js';
import type { Report } from '../../contract/report.js';
import { waiverFor } from '../../contract/waiver.js';
import type { Reach } from '../reach/reach.js';
import type { WritePath } from '../reach/write-path.js';

/** Where an `agent_writable` names its actions, an agent alone writes by no other. */
export function checkWaivers(reach: Reach, report: Report): void {
  for (const entity of reach.contract.entities.values()) {
    for (const path of reach.unattended(entity.name)) {
      if (path.operation !== 'update') {
        if (entity.waivers && !waiverFor(entity, path.action)) refuse(path, undefined, report);
        continue;
      }
      for (const field of entity.fields.values()) {
        if (field.waivers && !waiverFor(field, path.action) && reach.decides(path, field))
          refuse(path, field, report);
      }
    }
  }
}

function refuse(path: WritePath, field: Field | undefined, report: Report): void {
  const { action, entity, operation, role, effect, grant } = path;
  const [at, waiver] = [report.places.get(effect?.definition ?? grant), report.places.get(field ?? entity)];
  assert(at && waiver);
  const what = field ? `change \`${entity.name}.${field.name}\`` : `${operation} \`${entity.name}\` records`;
  report.add(at, {
    code: 'unlisted_writer',
    message: `\`${action}\` lets the agent role \`${role.name}\` ${what}, and \`agent_writable\` does not name it.`,
    hint: `Leave that write out, hold it for a person, or add \`${action}\` to the waiver's \`actions\`.`,
    related: { at: waiver, label: 'this names the actions that may' },
  });
}
