/** Grants over the service itself. They take no condition, and no agent role may hold one. */
export const systemGrants: readonly string[] = [
  'audit.read',
  'audit.erase',
  'contract.publish',
  'agents.freeze',
  'agents.undo',
  'conversation.open',
  'conversation.read',
  'calls.settle',
  'documents.review',
];
