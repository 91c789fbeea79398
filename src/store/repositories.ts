import { ActivityStore } from './activity/activity-store.js';
import { ApprovalStore } from './approvals/approval-store.js';
import { FreezeStore } from './freezes/freeze-store.js';
import type { Keyring } from './keys/keyring.js';
import { LogStore } from './log/log-store.js';
import type { Database } from './postgres/database.js';
import { ChangeStore } from './records/change-store.js';
import { RequestStore } from './requests/request-store.js';
import { WebhookStore } from './webhooks/webhook-store.js';
import { DenialStore } from './denials/denial-store.js';
import { ConversationStore } from './conversations/conversation-store.js';
import { TimelineStore } from './conversations/timeline-store.js';
import { DocumentStore } from './documents/document-store.js';

/** What the server reads and writes beside the writer. A repository takes and returns values that are not sealed. */
export interface Repositories {
  readonly activity: ActivityStore;
  readonly approvals: ApprovalStore;
  readonly changes: ChangeStore;
  readonly denials: DenialStore;
  readonly conversations: ConversationStore;
  readonly timelines: TimelineStore;
  readonly documents: DocumentStore;
  readonly freezes: FreezeStore;
  readonly log: LogStore;
  readonly requests: RequestStore;
  readonly webhooks: WebhookStore;
}

export function createRepositories(database: Database, keyring: Keyring): Repositories {
  return {
    activity: new ActivityStore(database, keyring),
    approvals: new ApprovalStore(database, keyring),
    changes: new ChangeStore(database, keyring),
    denials: new DenialStore(database, keyring),
    conversations: new ConversationStore(database, keyring),
    timelines: new TimelineStore(database, keyring),
    documents: new DocumentStore(database),
    freezes: new FreezeStore(database),
    log: new LogStore(database, keyring),
    requests: new RequestStore(database, keyring),
    webhooks: new WebhookStore(database),
  };
}
