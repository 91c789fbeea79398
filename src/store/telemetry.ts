/** What the store needs of the service's logger. */
export type Logger = Record<'info' | 'warn' | 'error', (details: object, message: string) => void>;
