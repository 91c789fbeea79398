import type { JSX } from 'preact';
import type { Control, InputControl } from '../../core/analysis/exposure/control.js';
import { Badge } from '../ui/badge.js';
import { Facts, Panel } from '../ui/panel.js';
import { Notice } from '../ui/notice.js';
import type { ActionExposure, InputExposure } from '../../core/analysis/exposure/exposure-report.js';
import { FiguresTable } from './figures-table.js';
import { amountsOf, countsOf } from './quantities.js';
import { Worded } from './worded.js';

/** Loosest first. Its type is the report's own, so a new control does not compile until it is worded. */
const controlLabels: Record<Control, string> = {
  free: 'The agent chooses freely',
  quoted: "It chooses among the user's words",
  bounded: 'It chooses within bounds',
  anchored: 'It picks a record in its scope',
  bound: 'The service sets',
};

export function ActionPanel({ exposure }: { exposure: ActionExposure }): JSX.Element {
  const {
    action,
    description,
    roles,
    needs_person,
    inputs,
    warnings,
    effects = [],
    sends = [],
    facts = [],
  } = exposure;
  const steps = [
    ...facts.map(({ operation, scope }) => ({
      text: `Asks \`${operation}\`, ${scope ? `and accepts only \`${scope}\`` : 'with no scope'}`,
      needs_person: false,
    })),
    ...effects.map(({ operation, entity, fields, needs_person }) => ({
      text: `May ${operation} \`${entity}\`${fields.length > 0 ? `: ${fields.join(', ')}` : ''}`,
      needs_person,
    })),
    ...sends.map(({ operation, url, arguments: args, needs_person }) => ({
      text: `May call \`${operation}\`${url === null ? '' : ` at ${url}`}${args.map((each) => `, ${each.name} (${waysOf(each).join(' or ')})`).join('')}`,
      needs_person,
    })),
  ];
  return (
    <Panel
      title={<code>{action}</code>}
      actions={<span class="small muted">Held by {roles.join(', ')}</span>}
      flush
    >
      <div class="panel-body stack exposure-about">
        {description && <p>{description}</p>}
        {warnings.map(({ code, message }) => (
          <Notice key={message} tone="warning" title={`Warning: ${code.replaceAll('_', ' ')}`}>
            <Worded text={message} />
          </Notice>
        ))}
        <Facts facts={byControl(inputs)} />
        {steps.length > 0 && (
          <ul class="exposure-steps">
            {steps.map(({ text, needs_person }, index) => (
              <li key={index}>
                <Worded text={text} /> {needs_person && <Badge>Only with approval</Badge>}
              </li>
            ))}
          </ul>
        )}
        {needs_person && (
          <Notice tone="success">
            It always needs a person, or is denied: the agent alone writes nothing.
          </Notice>
        )}
      </div>
      {!needs_person && (
        <FiguresTable action={action} quantities={[...amountsOf(exposure), ...countsOf(exposure)]} />
      )}
    </Panel>
  );
}

/** Every input is listed: one whose control has no label here goes under the control's own name. */
function byControl(inputs: readonly InputExposure[]): Record<string, JSX.Element> {
  const values = inputs.flatMap((input) =>
    input.parts?.some((part) => labelOf(part) !== labelOf(input)) ? [input, ...input.parts] : [input],
  );
  const rank = ({ control }: InputControl): number => Object.keys(controlLabels).indexOf(control);
  const names = new Map<string, string[]>();
  for (const value of values.sort((a, b) => rank(a) - rank(b)))
    names.set(labelOf(value), [...(names.get(labelOf(value)) ?? []), value.name]);
  return Object.fromEntries(
    [...names].map(([label, each]) => [label, <code key={label}>{each.join(', ')}</code>]),
  );
}

function waysOf({ control, or = [] }: InputControl): Control[] {
  return [...or, control];
}

function labelOf(input: InputControl): string {
  const labels: Partial<Record<string, string>> = controlLabels;
  return waysOf(input)
    .map((way) => labels[way] ?? way)
    .map((label, index) => (index === 0 ? label : label.toLowerCase()))
    .join(', or ');
}
