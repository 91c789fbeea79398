import type { Identity } from '../../core/decision/actor.js';
import { whole } from '../../core/values/canonical.js';

/** Who a token was, as held proposals and conversations seal it. A member is never renamed, and a new one is optional. */
export interface StoredIdentity {
  readonly subject: string;
  readonly userName: string;
  readonly agent: string | null;
  readonly delegated: boolean;
  readonly humanClient: boolean;
  readonly local: boolean;
  readonly roles: readonly string[];
  readonly tenant?: string;
  readonly conversation?: StoredConversation;
}

interface StoredConversation {
  readonly id: string;
  readonly pins: Readonly<Record<string, readonly string[]>>;
  readonly roles?: readonly string[];
}

/** Claims hold exact numbers, so each format keeps them beside this, as JSON text. */
type Unclaimed = Omit<Identity, 'claims'>;

export function encodeIdentity(identity: Unclaimed): StoredIdentity {
  const { subject, userName, agent, delegated, humanClient, local, roles, tenant, conversation, ...rest } =
    identity;
  return whole(rest, {
    subject,
    userName,
    agent,
    delegated,
    humanClient,
    local,
    roles,
    tenant,
    conversation: conversation && encodeConversation(conversation),
  });
}

function encodeConversation({
  id,
  pins,
  roles,
  ...rest
}: NonNullable<Identity['conversation']>): StoredConversation {
  return whole(rest, { id, pins, roles });
}

export function decodeIdentity(stored: StoredIdentity): Unclaimed {
  const { subject, userName, agent, delegated, humanClient, local, roles, tenant, conversation } = stored;
  return {
    subject,
    userName,
    agent,
    delegated,
    humanClient,
    local,
    roles,
    ...(tenant !== undefined && { tenant }),
    conversation: conversation && { id: conversation.id, pins: conversation.pins, roles: conversation.roles },
  };
}
