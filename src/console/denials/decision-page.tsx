import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { DecisionLeaf } from '../../core/log/leaf.js';
import { api, path } from '../api/api.js';
import type { Decision as PresentDecision } from '../api/decision.js';
import { CallAnswer } from '../calls/call-answer.js';
import { useAction, useResource } from '../api/hooks.js';
import type { PageProps } from '../app/location.js';
import { Badge, OutcomeBadge } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { Facts, Panel } from '../ui/panel.js';
import { ErrorNotice } from '../ui/notice.js';
import { Page } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { Time } from '../ui/time.js';
import { VisibleText } from '../ui/visible-text.js';
import { ActionName, ContractLink } from './cells.js';
import { CallsPanel, FindingsPanel, RecordsPanel } from './decision-panels.js';
import { claimOfEntries, type Entry } from './evidence/claims.js';
import { LogAlarm } from './evidence/log-alarm.js';
import { LogBadge } from './evidence/log-badge.js';
import { useLogCheck } from './evidence/log-checker.js';
import { PipelinePath } from './pipeline-path.js';
import { saveFile } from './save-file.js';
import { TimelinePanel } from './timeline-panel.js';

const refreshMs = 10_000;

export function DecisionPage({ id }: PageProps): JSX.Element {
  const history = useResource(
    (signal) => api.get<{ entries: Entry[] }>(path`/v1/audit/decisions/${id}`, { signal }),
    [id],
    { refreshMs },
  );
  const entries = history.data?.entries;
  const check = useLogCheck(
    useMemo(() => entries && [claimOfEntries(id.toLowerCase(), entries)], [id, entries]),
  );
  const download = useAction(async () => {
    const response = await api.download(path`/v1/proposals/${id}/receipt`);
    saveFile(`receipt-${id}.json`, await response.blob());
  });
  const actions = entries && (
    <>
      <LogBadge check={check} items="entries" />
      <Button icon="download" busy={download.busy} onClick={download.run}>
        Download receipt
      </Button>
    </>
  );
  return (
    <Page
      title="Decision"
      description={
        <code>
          <VisibleText text={id} />
        </code>
      }
      back={{ href: '/console/denials', label: 'Denials' }}
      actions={actions}
    >
      <LogAlarm check={check} />
      <ErrorNotice error={download.error} title="The receipt could not be fetched" />
      <Loaded resource={history}>{(data) => <Decision entries={data.entries} />}</Loaded>
    </Page>
  );
}

/** A held proposal is decided more than once, and the last time stands. */
function Decision({ entries }: { entries: readonly Entry[] }): JSX.Element {
  const decisions = entries.filter((entry) => entry.type === 'decision');
  const last = decisions.at(-1);
  return (
    <>
      {last && (
        <>
          <Summary leaf={last} first={decisions[0] ?? last} />
          <FindingsPanel decisions={decisions} />
          <RecordsPanel {...last} />
          <CallsPanel calls={last.calls ?? []} changes={entries.filter((entry) => entry.type === 'call')} />
          {last.calls && !last.dry_run && <AnswersPanel id={last.decision} entryCount={entries.length} />}
        </>
      )}
      <TimelinePanel entries={entries} />
    </>
  );
}

function AnswersPanel({ id, entryCount }: { id: string; entryCount: number }): JSX.Element {
  const decision = useResource(
    (signal) => api.get<PresentDecision>(path`/v1/proposals/${id}`, { signal }),
    [id, entryCount],
  );
  return (
    <Panel title="What the other systems answered" actions={<Badge>Not in the log, so not checked</Badge>}>
      <div class="stack">
        <Loaded resource={decision}>
          {({ calls }) => calls?.map((call) => <CallAnswer key={call.id} call={call} />)}
        </Loaded>
      </div>
    </Panel>
  );
}

function Summary({ leaf, first }: { leaf: DecisionLeaf; first: DecisionLeaf }): JSX.Element {
  // A review's entry does not repeat where the holds arose.
  const holds = leaf === first ? [] : first.findings.filter(({ effect }) => effect === 'confirm');
  const { outcome, action, actor, agent, trace_id } = leaf;
  const title = (
    <span class="row">
      <ActionName action={action} />
      <OutcomeBadge outcome={outcome} />
      {leaf.dry_run && <Badge>Dry run: nothing was written</Badge>}
    </span>
  );
  return (
    <Panel title={title}>
      <div class="stack decision-summary">
        <PipelinePath outcome={outcome} findings={[...holds, ...leaf.findings]} />
        <Facts
          facts={{
            Decided: <Time at={leaf.at} seconds />,
            Actor: <FilterLink name="actor" value={actor} />,
            Agent: agent !== null && <FilterLink name="agent" value={agent} />,
            'Kind of token': leaf.kind,
            'Contract in force': <ContractLink id={leaf.contract} />,
            Conversation: first.conversation && (
              <a href={path`/console/conversations/${first.conversation}`}>Open its timeline</a>
            ),
            Trace: trace_id && <code>{trace_id}</code>,
          }}
        />
      </div>
    </Panel>
  );
}

function FilterLink({ name, value }: { name: string; value: string }): JSX.Element {
  return (
    <a href={`/console/denials?${new URLSearchParams({ [name]: value }).toString()}`}>
      <VisibleText text={value} />
    </a>
  );
}
