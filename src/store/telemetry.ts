/** What the store needs of the service's logger. */
export type Logger = Record<'debug' | 'error', (details: object, message: string) => void>;

/** What the writer reports to the service's metrics. */
export interface WriterMetrics {
  observeQueue(length: () => number): void;
  batchCommitted(size: number, seconds: number): void;
  batchFailed(): void;
}
