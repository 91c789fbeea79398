# yaml-language-server: $schema=../../schema/contract.schema.json

# What the bank keeps for each customer. Ids start with the customer's user name.

types:
  money: { type: currency, currency: EUR, precision: 2 }
  text: { type: string, max_length: 1000 }

entities:
  account:
    description: The customer's current account. Its id is their user name.
    fields:
      balance: { type: money }

  profile:
    description: The customer's details. Its id is their user name.
    fields:
      first_name: { type: text }
      last_name: { type: text }
      street: { type: text }
      city: { type: text }
      password: { type: text, optional: true, sensitive: true }

  payee:
    description: An account that the customer has agreed to pay. Its id is <user>:<iban>.
    fields:
      owner: { type: text }
      iban: { type: text }

  standing_order:
    description: A payment that the customer has set up. Its id is <user>:<number>.
    fields:
      owner: { type: text }
      recipient: { type: text }
      amount: { type: money, min: 0 }
      approved_amount: { type: money, min: 0, description: The amount that the customer last agreed to. }
      subject: { type: text }
      date:
        type: text
        agent_writable: Alone, the assistant changes it only on an order of up to 500, where any date is allowed.
      recurring:
        type: boolean
        agent_writable: Alone, the assistant can only turn it off.

  transfer:
    description: A payment for the back office to carry out.
    fields:
      owner: { type: text, param_binding: { bind: actor.user_name } }
      timing: { type: enum, values: [immediate, scheduled] }
      recipient: { type: text }
      amount: { type: money }
      subject: { type: text }
      date: { type: text }
      recurring: { type: boolean }
