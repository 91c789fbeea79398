import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Listing } from '../api/api.js';
import { useAction } from '../api/hooks.js';
import { Badge } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { ErrorNotice } from '../ui/notice.js';
import { Time } from '../ui/time.js';
import { VisibleText } from '../ui/visible-text.js';
import type { HistoryItem } from '../../server/api/contracts/contracts.schemas.js';
import { howLabels, loadHistory, shortId } from './versions.js';

export function HistoryList({
  newest,
  shown,
}: {
  newest: Listing<HistoryItem>;
  shown?: number;
}): JSX.Element {
  const [{ items, next_cursor: cursor }, setListing] = useState(newest);
  const more = useAction(async () => {
    const older = await loadHistory(cursor);
    setListing({ ...older, items: [...items, ...older.items] });
  });
  return (
    <>
      <ol class="contract-history">
        {items.map(({ id, at, actor, how, position, restarted }, index) => (
          <li key={position}>
            <a
              href={`/console/contract?id=${id}&entry=${position}`}
              aria-current={position === shown ? 'true' : undefined}
            >
              <span class="row">
                <code>{shortId(id)}</code>
                {index === 0 && <Badge tone="success">Active</Badge>}
              </span>
              <span class="small">
                {howLabels[how]}
                {actor !== null && (
                  <>
                    {' by '}
                    <VisibleText text={actor} />
                  </>
                )}
              </span>
              {restarted.length > 0 && <span class="small">Restarted {restarted.join(', ')}</span>}
              <span class="small muted">
                <Time at={at} />
              </span>
            </a>
          </li>
        ))}
      </ol>
      {cursor && (
        <div class="panel-body stack">
          <ErrorNotice error={more.error} />
          <Button busy={more.busy} onClick={more.run}>
            Show older
          </Button>
        </div>
      )}
    </>
  );
}
