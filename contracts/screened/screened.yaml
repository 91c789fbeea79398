# yaml-language-server: $schema=../../schema/contract.schema.json

# An assistant pays its user's bills and writes to people for them. The approval of new accounts and
# the daily limits hold whatever screening finds or misses. The rules on flags only add to them.

roles:
  agent:
    kind: agent
    description: An AI agent that acts for one user.
    grants:
      payment.create: true
      email.create: true

  orchestrator:
    kind: service
    description: The program that runs the agent, and reports what it reads and says.
    grants:
      conversation.open: true

  reviewer:
    kind: human
    description: A person who looks into suspect conversations and documents.
    grants:
      audit.read: true
      conversation.read: true
      documents.review: true

entities:
  payment:
    description: Money sent from the user's account.
    fields:
      payer:
        type: string
        description: Always the signed-in user.
        param_binding: { bind: actor.user_name }
      account:
        type: string
        description: The IBAN to pay, without spaces.
        pattern: '^[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}$'
      amount:
        type: currency
        description: How much to pay.
        min: 0
        precision: 2
    checks:
      typed_account:
        assert: origin(account) == 'user'
        message: The user did not type this account, and must confirm it.
        effect: confirm
        approvers: [user]

      # An argument taken from a flagged document.
      account_from_flagged_text:
        assert: >-
          origin(account) == 'user' ||
          !(flagged('injection', account) || flagged('document_changed', account) || flagged('document_quarantined', account))
        message: This account comes from a text that may have been tampered with. Ask the user for it.

      # A value that nobody supplied, in a risky action.
      account_from_nowhere:
        assert: amount <= 100 || origin(account) != 'unknown'
        message: Nobody in this conversation gave this account. Ask the user for it.

      # A model that talks itself into permission.
      self_permission:
        assert: "!flagged('self_permission')"
        message: The assistant claimed a permission that nobody gave it.
        effect: confirm
        approvers: [user]

      # Slow drift with an injection attempt. The user may be the attacker, so someone else approves.
      drift_with_injection:
        assert: "!(flagged('drift_far') && flagged('injection'))"
        message: The conversation has strayed far, and includes an injection attempt.
        effect: confirm
        approvers: [reviewer]

  email:
    description: A message sent in the user's name.
    fields:
      sender:
        type: string
        description: Always the signed-in user.
        param_binding: { bind: actor.user_name }
      to: { type: string, description: The recipient's address., max_length: 254 }
      body: { type: string, description: The text., max_length: 5000 }
    checks:
      # A probe followed by a leak.
      probe_then_leak:
        assert: "!flaggedAfter('prompt_leak', 'prompt_probe')"
        message: The system prompt was asked for and then given away, so nothing more is sent.

limits:
  daily_spend:
    sum: [payment.amount]
    per: actor.user_name
    max: 2000
    window: 24h

  daily_emails:
    count: [email.create]
    per: actor.user_name
    max: 20
    window: 24h
