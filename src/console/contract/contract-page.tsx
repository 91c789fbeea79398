import type { JSX } from 'preact';
import { useResource } from '../api/hooks.js';
import { useQuery } from '../app/location.js';
import { Icon } from '../ui/icon.js';
import { Page } from '../ui/page.js';
import { Panel } from '../ui/panel.js';
import { Loaded } from '../ui/states.js';
import { HistoryList } from './history-list.js';
import { isUnknownVersion, UnknownVersion, VersionView } from './version-view.js';
import { findActivation, loadVersion, useHistory } from './versions.js';
import './contract.css';

/** How soon an open page notices a suspension, or that the stored text was changed. */
const recheckMs = 30_000;

export function ContractPage(): JSX.Element {
  const [query] = useQuery();
  const id = query.get('id') ?? 'active';
  const entry = query.get('entry');
  const history = useHistory();
  const latest = history.data?.items[0]?.position;
  const shown = useResource(
    async (signal) => {
      if (latest === undefined) return undefined;
      const version = await loadVersion(id, signal);
      return { version, activation: await findActivation(version.id, entry, signal) };
    },
    [id, entry, latest],
    { refreshMs: recheckMs },
  );
  return (
    <Page
      title="Contract"
      description="The rules that decide every proposal, and each version that has been in force."
      actions={
        shown.data && (
          <a class="button" href={`/console/contract/exposure?id=${shown.data.version.id}`}>
            <Icon name="gauge" />
            Exposure of this version
          </a>
        )
      }
    >
      <div class="contract-layout">
        <div>
          {isUnknownVersion(shown.error) ? (
            <UnknownVersion />
          ) : (
            <Loaded resource={history.data ? shown : { ...history, data: undefined }}>
              {(data) => data && <VersionView {...data} />}
            </Loaded>
          )}
        </div>
        <Panel title="History" flush>
          <Loaded resource={history}>
            {(newest) => (
              <HistoryList key={latest} newest={newest} shown={shown.data?.activation?.position} />
            )}
          </Loaded>
        </Panel>
      </div>
    </Page>
  );
}
