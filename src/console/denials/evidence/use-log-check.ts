import { useMemo, useRef } from 'preact/hooks';
import { useResource } from '../../api/use-resource.js';
import type { Claim } from './claims.js';
import { LogChecker, type Verdict } from './log-checker.js';

const recheckMs = 30_000;

export interface LogCheck {
  /** Undefined until these very claims have been checked, except that a failure stands until then. */
  readonly verdict?: Verdict;
  readonly isPending: boolean;
  readonly shownCount: number;
  readonly again: () => void;
}

/** `claims` is undefined while the page has nothing to show. */
export function useLogCheck(claims: readonly Claim[] | undefined): LogCheck {
  const checker = useMemo(() => new LogChecker(), []);
  const { data, reload } = useResource(
    async (signal) => claims && checker.check(claims, signal),
    [JSON.stringify(claims)],
    { refreshMs: recheckMs },
  );
  const failure = useRef<Verdict | undefined>(undefined);
  if (data) failure.current = data.state === 'failed' ? data : undefined;
  return {
    verdict: data ?? failure.current,
    isPending: !data,
    shownCount: claims?.flatMap(({ shown }) => shown).length ?? 0,
    again: reload,
  };
}
