export const maxBodyBytes = 1024 * 1024;
/** Request line and headers together. Tokens that list many groups pass Node's default of 16 KiB. */
export const maxHeaderBytes = 64 * 1024;
export const maxPathParameterCharacters = 256;
export const headersTimeoutMs = 10_000;
/** The time to receive a whole request. */
export const requestTimeoutMs = 30_000;
/** How long a client may receive nothing of a large answer. */
export const sendTimeoutMs = 30_000;
/** Connections that are idle, are still sending headers, or have shown no valid token. */
export const maxSpareConnections = 4096;
/** Requests of all connections that were sent before the one ahead of them was answered. */
export const maxPipelinedRequests = 1024;
export const timeoutCheckIntervalMs = 1_000;
/** Longer than the 60 s after which common load balancers drop an idle connection, so they close first. */
export const keepAliveTimeoutMs = 72_000;
export const shutdownGraceMs = 20_000;
