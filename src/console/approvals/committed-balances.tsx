import type { JSX } from 'preact';
import type { Decision } from '../api/decision.js';
import { Panel } from '../ui/panel.js';
import { VisibleText } from '../ui/visible-text.js';
import { fieldOf, type ApprovalRequest } from './approval-request.js';
import { FieldRows } from './field-rows.js';

/** Where each running balance came to stand, which may not be where it would have when it was proposed. */
export function CommittedBalances(props: { request: ApprovalRequest; decision: Decision }): JSX.Element {
  const { request, decision } = props;
  return (
    <>
      {decision.records?.map(({ entity, id, data, untrusted }) => {
        const running = request.writes.flatMap((write) =>
          write.entity === entity && write.id === id ? (write.running ?? []) : [],
        );
        const figures = Object.entries(data).filter(([name]) => running.includes(name));
        return (
          figures.length > 0 && (
            <Panel
              key={`${entity}/${id}`}
              title={
                <>
                  As committed: {entity} <VisibleText text={id} />
                </>
              }
              flush
            >
              <FieldRows values={Object.fromEntries(figures)} originOf={(name) => fieldOf(untrusted, name)} />
            </Panel>
          )
        );
      })}
    </>
  );
}
