/** A contract with something of every kind that keys protect: sealed fields, held proposals and denied values. */
export const vault = `
roles:
  agent: { kind: agent, grants: { card.create: true, card.read: true } }
  owner: { kind: human, grants: { card.read: true } }
  auditor: { kind: human, grants: { audit.read: true } }
entities:
  card:
    fields:
      label: { type: string, max_length: 8 }
      pin: { type: string, sensitive: true }
    checks:
      gold: { assert: label != 'gold', effect: confirm, approvers: [owner] }
`;
