import type { Values } from '../api/api.js';

/** An item of `GET /v1/calls`. */
export interface ListedCall {
  readonly id: string;
  readonly operation: string;
  readonly arguments: Values;
  readonly state: 'unknown' | 'queued' | 'failed';
  readonly proposal: string;
  readonly actor: string | null;
  readonly at: string;
  readonly attempts: number;
  readonly cause: string | null;
  readonly held: boolean;
  readonly draws: readonly { readonly total: string; readonly amount: string }[];
}

export interface CallDialogProps {
  readonly call: ListedCall;
  readonly onDone: (message: string) => void;
  readonly onClose: () => void;
}
