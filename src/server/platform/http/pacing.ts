/** Where a request meets its caller's share of time: before it begins, while its body arrives, and before it is refused. */
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { TimeShare } from '../quotas/time-share.js';

/** Calls `go` once: when the share allows, or with `true` once `maxMs` have passed or the client has gone. */
export function waitForShare(
  share: TimeShare,
  response: ServerResponse,
  maxMs: number,
  go: (gaveUp: boolean) => void,
): void {
  const end = (gaveUp: boolean): void => {
    clearTimeout(timer);
    response.off('close', giveUp);
    leaveLine();
    go(gaveUp);
  };
  const giveUp = (): void => {
    end(true);
  };
  const timer = setTimeout(giveUp, maxMs);
  response.once('close', giveUp);
  const leaveLine = share.enqueue(() => {
    end(false);
  });
}

const maxShortBodyBytes = 16 * 1024;
/** What Node's parser takes for a chunk, before anybody can be charged. */
const chunkMs = 0.002;

/** Lets a long body flow, charges for it, and stops reading while its caller is in debt. In tiny chunks, one can take seconds. */
export function paceBody(request: IncomingMessage, share: TimeShare): void {
  if (!hasLongBody(request)) return;
  request.on('data', () => {
    const pace = share.resume();
    share.charge(chunkMs, performance.now());
    if (!pace) return;
    request.pause();
    void pace.then(() => request.resume());
  });
}

/** For a request that is answered unread. Unless some of its body has been read, Node drops the rest as fast as it comes. */
export function discardBody(request: IncomingMessage, share: TimeShare): void {
  if (!hasLongBody(request)) return;
  request.read();
  paceBody(request, share);
}

function hasLongBody({ headers }: IncomingMessage): boolean {
  return (
    headers['transfer-encoding'] !== undefined || Number(headers['content-length'] ?? 0) > maxShortBodyBytes
  );
}
