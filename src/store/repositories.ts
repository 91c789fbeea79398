import { ApprovalStore } from './approvals/approval-store.js';
import { FreezeStore } from './freezes/freeze-store.js';
import type { Keyring } from './keys/keyring.js';
import { LogStore } from './log/log-store.js';
import type { Database } from './postgres/database.js';
import { ChangeStore } from './records/change-store.js';
import { WebhookStore } from './webhooks/webhook-store.js';

/** What the server reads and writes beside the writer. A repository takes and returns values that are not sealed. */
export interface Repositories {
  readonly approvals: ApprovalStore;
  readonly changes: ChangeStore;
  readonly freezes: FreezeStore;
  readonly log: LogStore;
  readonly webhooks: WebhookStore;
}

export function createRepositories(database: Database, keyring: Keyring): Repositories {
  return {
    approvals: new ApprovalStore(database, keyring),
    changes: new ChangeStore(database, keyring),
    freezes: new FreezeStore(database),
    log: new LogStore(database, keyring),
    webhooks: new WebhookStore(database),
  };
}
