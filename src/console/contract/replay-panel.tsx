import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { replayOn, type ReplayProgress, type ReplayReport } from '../../client/replay.js';
import type { SourceFile } from '../../core/contract/contract.js';
import { caveatsOf, headlineOf, newlyWords, ruleLabel } from '../../core/replay/report.js';
import { api } from '../api/api.js';
import { useAction } from '../api/hooks.js';
import { Button } from '../ui/button.js';
import { DecisionLink } from '../ui/decision-link.js';
import { ErrorNotice } from '../ui/notice.js';
import { Panel } from '../ui/panel.js';
import { VisibleText } from '../ui/visible-text.js';

const spans = { '1d': 'the last day', '7d': 'the last 7 days', '30d': 'the last 30 days' };

/** Decides real traffic again under the draft. It reads the whole span, so it waits to be asked. */
export function ReplayPanel({ files }: { files: readonly SourceFile[] }): JSX.Element {
  const [found, setFound] = useState<{ files: readonly SourceFile[]; report: ReplayReport }>();
  const [progress, setProgress] = useState<ReplayProgress>();
  const running = useRef<AbortController>(undefined);
  // An edit, or leaving the page, stops a replay whose answer nobody would see.
  useEffect(() => () => running.current?.abort(), [files]);
  const replay = useAction(async (since: string) => {
    const { signal } = (running.current = new AbortController());
    setFound(undefined);
    setProgress(undefined);
    try {
      setFound({ files, report: await replayOn(api, files, { since, signal, onProgress: setProgress }) });
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  });
  return (
    <Panel title="Past traffic">
      <div class="stack">
        <div class="row">
          {Object.entries(spans).map(([since, words]) => (
            <Button
              key={since}
              disabled={replay.busy}
              onClick={() => {
                replay.run(since);
              }}
            >
              Replay {words}
            </Button>
          ))}
        </div>
        {replay.busy && (
          <progress aria-label="Log entries replayed" value={progress?.done} max={progress?.total} />
        )}
        <ErrorNotice error={replay.error} />
        {found?.files === files && <Report report={found.report} />}
      </div>
    </Panel>
  );
}

function Report({ report }: { report: ReplayReport }): JSX.Element {
  return (
    <>
      <p role="status">{headlineOf(report)}</p>
      {report.rules.map((rule) => (
        <div key={`${rule.now} ${rule.stage} ${ruleLabel(rule)}`}>
          <p>
            <strong>
              {rule.count} {newlyWords[rule.now]}: {ruleLabel(rule)}.
            </strong>{' '}
            <VisibleText text={rule.message} />
          </p>
          <ul>
            {rule.examples.map(({ decision, action, actor, at }) => (
              <li key={decision + at}>
                <DecisionLink id={decision} /> {action} by <VisibleText text={actor} />
              </li>
            ))}
          </ul>
        </div>
      ))}
      {caveatsOf(report).map((line) => (
        <p key={line} class="muted">
          {line}
        </p>
      ))}
    </>
  );
}
