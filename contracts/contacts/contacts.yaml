# yaml-language-server: $schema=../../schema/contract.schema.json

# An agent keeps its user's address book. It may delete, since an operator can undo that, but one that
# makes more than 25 changes in ten minutes is frozen.

roles:
  agent:
    kind: agent
    description: An AI agent that acts for one user.
    grants:
      contact.read: record.owner == actor.user_name
      contact.create: true
      contact.update: { when: record.owner == actor.user_name, fields: [name, email] }
      contact.delete: record.owner == actor.user_name

  user:
    kind: human
    description: The person whom an agent acts for.
    grants:
      contact.read: record.owner == actor.user_name
      contact.create: true
      contact.update: record.owner == actor.user_name

  operator:
    kind: human
    description: A person who looks into what an agent did, freezes it, and undoes it.
    grants:
      agents.freeze: true
      agents.undo: true
      audit.read: true
      contract.publish: true
      contact.read: true

entities:
  contact:
    description: Someone in a user's address book.
    fields:
      owner:
        type: string
        description: Whose address book it is in. Always the signed-in user.
        param_binding: { bind: actor.user_name }
      name: { type: string, max_length: 200 }
      email: { type: string, max_length: 200 }

limits:
  runaway:
    count: [contact.create, contact.update, contact.delete]
    per: actor.user_name
    max: 25
    window: 10m
    effect: freeze
