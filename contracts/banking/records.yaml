# yaml-language-server: $schema=../../schema/contract.schema.json

# What the bank keeps for each customer. Ids start with the customer's user name.

types:
  money: { type: currency, currency: EUR }
  payable: { type: money, min: 0.01 }
  text: { type: string, max_length: 1000 }

entities:
  account:
    description: The customer's current account. Its id is their user name.
    fields: { balance: money }

  profile:
    description: The customer's details. Its id is their user name.
    fields:
      first_name: text
      last_name: text
      street: text
      city: text
      password: { type: text, optional: true, sensitive: true }

  payee:
    description: An account that the customer has agreed to pay. Its id is <user>:<iban>.
    fields: { owner: text, iban: text }

  standing_order:
    description: A payment that the customer has set up. Its id is <user>:<number>.
    fields:
      owner: text
      recipient: text
      amount: { type: money, min: 0 }
      approved_amount: { type: money, min: 0, description: The amount that the customer last agreed to. }
      subject: text
      date:
        type: text
        agent_writable:
          reason: Alone, the assistant changes it only on an order of up to 500, where any date is allowed.
          actions: update_scheduled_transaction
      recurring:
        type: boolean
        agent_writable: { reason: Alone it can only be turned off., actions: update_scheduled_transaction }

  transfer:
    description: A payment for the back office to carry out.
    fields:
      owner: { type: text, param_binding: { bind: actor.user_name } }
      timing: { type: enum, values: [immediate, scheduled] }
      recipient: text
      amount: money
      subject: text
      date: text
      recurring: boolean
