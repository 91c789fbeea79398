import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { RequestError } from '../../client/api-client.js';
import type { SourceFile } from '../../core/contract/contract.js';
import { describeMigration } from '../../core/contract/evolution/summary.js';
import type { Restart } from '../../core/contract/ledger/restart.js';
import type { Publication } from '../../server/api/contracts/contracts.schemas.js';
import type { Unfit } from '../../store/records/stored-fit.js';
import { api } from '../api/api.js';
import { useAction } from '../api/hooks.js';
import { Button } from '../ui/button.js';
import { ErrorNotice } from '../ui/notice.js';
import { Panel } from '../ui/panel.js';
import { VisibleText } from '../ui/visible-text.js';

/** A dry run of publishing the draft. It reads every affected record, so it waits to be asked. */
export function StoredRecordsPanel({ files }: { files: readonly SourceFile[] }): JSX.Element {
  const [found, setFound] = useState<{ files: readonly SourceFile[]; lines: string[] }>();
  const check = useAction(async () => {
    setFound(undefined);
    const lines = await api
      .post<Publication>('/v1/contracts', { body: { files, dry_run: true } })
      .then(({ migration }) => describeMigration(migration), refusalLines);
    setFound({ files, lines });
  });
  return (
    <Panel title="Stored records">
      <div class="stack">
        <div>
          <Button busy={check.busy} onClick={check.run}>
            Show what publishing would change
          </Button>
        </div>
        <ErrorNotice error={check.error} />
        {found?.files === files &&
          found.lines.map((line) => (
            <p key={line}>
              <VisibleText text={line} />
            </p>
          ))}
      </div>
    </Panel>
  );
}

function refusalLines(error: unknown): string[] {
  if (!(error instanceof RequestError) || error.status !== 409) throw error;
  const { examples = [], restarts = [] } = error.problem as { examples?: Unfit[]; restarts?: Restart[] };
  return [
    error.message,
    ...examples.map(({ entity, id, reason }) => `${entity} "${id}": ${reason}`),
    ...restarts.map(({ name, reason }) => `${name}: ${reason}`),
  ];
}
