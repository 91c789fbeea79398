const socketCodes = /^(ECONNREFUSED|ECONNRESET|EPIPE|ETIMEDOUT|E(HOST|NET)UNREACH|ENOTFOUND|EAI_AGAIN)$/;
/** Connection lost, resources exhausted, shut down or cancelled, login refused, lock or idle time-out, standby. */
const sqlStates = /^((08|28|53|57)[0-9A-Z]{3}|55000|55P03|25P03|25006|3D000)$/;
const prismaCodes = /^P(100[0-38]|101[017]|2024|2037)$/;
const adapterKinds = /^(DatabaseNotReachable|ConnectionClosed|SocketTimeout|TooManyConnections)$/;
/** `pg` gives these failures no code. */
const driverMessages =
  /^(Connection terminated|timeout exceeded when trying to connect|timeout expired|Query read timeout|Client has encountered a connection error|Cannot use a pool after calling end)/;

const maxCauseDepth = 5;

/** Whether `error`, from `pg` or through Prisma, says that the database cannot answer just now. */
export function isDatabaseOutage(error: unknown, depth = 0): boolean {
  if (typeof error !== 'object' || error === null || depth > maxCauseDepth) return false;
  const { code, originalCode, kind, syscall, message, cause, meta, driverAdapterError } = error as Record<
    string,
    unknown
  >;
  return (
    [socketCodes, sqlStates, prismaCodes].some((codes) => matches(codes, originalCode ?? code)) ||
    matches(adapterKinds, kind) ||
    matches(driverMessages, message) ||
    // A stopped server's Unix socket is ENOENT, which Prisma passes on without the system call.
    (code === 'ENOENT' && (syscall === 'connect' || 'clientVersion' in error)) ||
    [cause, meta, driverAdapterError].some((inner) => isDatabaseOutage(inner, depth + 1))
  );
}

function matches(pattern: RegExp, value: unknown): boolean {
  return typeof value === 'string' && pattern.test(value);
}
