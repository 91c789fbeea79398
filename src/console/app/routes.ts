import type { ComponentType } from 'preact';
import { holds, type Me } from '../session/me.js';
import type { IconName } from '../ui/icon.js';
import type { PageProps } from './location.js';

export interface Route {
  readonly path: string;
  readonly title: string;
  /** A route with an icon is in the navigation. */
  readonly icon?: IconName;
  /** For a route without one: the path of the entry to mark as current. */
  readonly under?: string;
  /** Decides only what is offered. The API decides what is allowed. */
  readonly isFor: (me: Me) => boolean;
  readonly load: () => Promise<ComponentType<PageProps>>;
}

/** In the order of the navigation. The first that is for a person is their home. */
export const routes: readonly Route[] = [
  {
    path: '/console/denials',
    title: 'Denials',
    icon: 'ban',
    isFor: (me) => holds(me, 'audit.read'),
    load: async () => (await import('../denials/denials-page.js')).DenialsPage,
  },
  {
    path: '/console/decisions/:id',
    title: 'Decision',
    under: '/console/denials',
    isFor: (me) => holds(me, 'audit.read'),
    load: async () => (await import('../denials/decision-page.js')).DecisionPage,
  },
  {
    path: '/console/records',
    title: 'Record history',
    under: '/console/denials',
    isFor: (me) => holds(me, 'audit.read'),
    load: async () => (await import('../denials/record-page.js')).RecordPage,
  },
  {
    path: '/console/approvals',
    title: 'Approvals',
    icon: 'inbox',
    isFor: (me) => me.may_approve,
    load: async () => (await import('../approvals/inbox-page.js')).InboxPage,
  },
  {
    path: '/console/approvals/:id',
    title: 'Approval',
    under: '/console/approvals',
    isFor: (me) => me.may_approve,
    load: async () => (await import('../approvals/approval-page.js')).ApprovalPage,
  },
  {
    path: '/console/conversations',
    title: 'Conversations',
    icon: 'speech',
    isFor: (me) => holds(me, 'audit.read'),
    load: async () => (await import('../conversations/conversations-page.js')).ConversationsPage,
  },
  {
    path: '/console/conversations/:id',
    title: 'Conversation',
    under: '/console/conversations',
    isFor: (me) => holds(me, 'audit.read'),
    load: async () => (await import('../conversations/conversation-page.js')).ConversationPage,
  },
  {
    path: '/console/agents',
    title: 'Frozen agents',
    icon: 'snowflake',
    isFor: (me) => holds(me, 'agents.freeze'),
    load: async () => (await import('../agents/agents-page.js')).AgentsPage,
  },
  {
    path: '/console/activity',
    title: 'Activity',
    icon: 'undo',
    isFor: (me) => holds(me, 'audit.read', 'agents.undo'),
    load: async () => (await import('../activity/activity-page.js')).ActivityPage,
  },
  {
    path: '/console/calls',
    title: 'Calls',
    icon: 'send',
    isFor: (me) => holds(me, 'calls.settle'),
    load: async () => (await import('../calls/calls-page.js')).CallsPage,
  },
  {
    path: '/console/contract',
    title: 'Contract',
    icon: 'document',
    isFor: (me) => holds(me, 'contract.publish', 'audit.read'),
    load: async () => (await import('../contract/contract-page.js')).ContractPage,
  },
  {
    path: '/console/contract/exposure',
    title: 'Exposure',
    icon: 'gauge',
    isFor: (me) => holds(me, 'contract.publish', 'audit.read'),
    load: async () => (await import('../contract/exposure-page.js')).ExposurePage,
  },
  {
    path: '/console/playground',
    title: 'Playground',
    icon: 'code',
    isFor: (me) => holds(me, 'contract.publish'),
    load: async () => (await import('../contract/playground-page.js')).PlaygroundPage,
  },
];

export function matchRoute(pathname: string): { route: Route; id: string } | undefined {
  for (const route of routes) {
    const match = new RegExp(`^${route.path.replace(':id', '([^/]+)')}/?$`).exec(pathname);
    if (match) return { route, id: decodeURIComponent(match[1] ?? '') };
  }
  return undefined;
}
