import type { JSX } from 'preact';
import { api, path } from '../api/api.js';
import { useResource } from '../api/hooks.js';
import { useQuery } from '../app/location.js';
import { Icon } from '../ui/icon.js';
import { Page } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import type { Exposure } from '../../core/analysis/exposure/exposure-report.js';
import { ExposureReport } from './exposure-report.js';
import { isUnknownVersion, UnknownVersion } from './version-view.js';
import { shortId, useHistory } from './versions.js';

export function ExposurePage(): JSX.Element {
  const id = useQuery()[0].get('id') ?? 'active';
  const history = useHistory();
  // "Active" must not go on naming a version that has been replaced.
  const version = id === 'active' && !history.error ? history.data?.items[0]?.id : id;
  const report = useResource(
    async (signal) =>
      version ? api.get<Exposure>(path`/v1/contracts/${version}/exposure`, { signal }) : undefined,
    [version],
  );
  return (
    <Page
      title="Exposure"
      description="The most that one fully hijacked agent can do with no person involved. All of an action's figures hold at once."
      actions={
        report.data && (
          <a class="button" href={`/console/contract?id=${report.data.contract}`}>
            <Icon name="document" />
            {id === 'active' ? 'Active version' : 'Version'} <code>{shortId(report.data.contract)}</code>
          </a>
        )
      }
    >
      {isUnknownVersion(report.error) ? (
        <UnknownVersion />
      ) : (
        <Loaded resource={report}>{(exposure) => exposure && <ExposureReport exposure={exposure} />}</Loaded>
      )}
    </Page>
  );
}
