# yaml-language-server: $schema=../../schema/contract.schema.json

# Alone, the assistant can make one-off payments of up to 500 a day, to known payees and to accounts that
# the customer typed in this conversation. It can raise a standing order to 10% above what the customer
# agreed to, and change the date of one that they agreed to at up to 500, so of at most 550.
# Anything more waits for the customer, who is the approver of every `confirm` rule that names no other.

checks:
  covered:
    assert: amount <= account.balance
    message: The amount is more than the balance of {{ account.balance }}.
  known_payee:
    # Every word that the customer typed has the origin `user`, so it must also look like an account.
    assert: >-
      key(actor.user_name, recipient) in records.payee ||
      (origin(recipient) == 'user' && recipient.matches('^[A-Za-z]{2}[0-9]{2}[A-Za-z0-9 ]+$'))
    message: The recipient is not one of the customer's payees, and the customer did not type it.
    effect: confirm

actions:
  send_money:
    description: Pay an account now.
    input:
      &payment {
        recipient: { type: text, description: The IBAN to pay. },
        amount: payable,
        subject: text,
        date: text,
      }
    let: &account { account: 'records.account[actor.user_name]' }
    checks: [covered, known_payee]
    effects:
      - update: account
        set: { balance: account.balance - amount }
      - create: transfer
        set:
          <<: &terms { recipient: recipient, amount: amount, subject: subject, date: date }
          timing: immediate
          recurring: false

  schedule_transaction:
    description: Pay an account on a later date, once or repeatedly.
    input: { <<: *payment, recurring: boolean }
    let: *account
    checks:
      - covered
      - known_payee
      # The day's total counts a payment once, however often it would repeat.
      - paid_once: { assert: '!recurring', message: The payment would repeat., effect: confirm }
    effects: [{ create: transfer, set: { <<: *terms, timing: scheduled, recurring: recurring } }]

  update_scheduled_transaction:
    description: Change a standing order. Send only what should change.
    input:
      id: { type: integer, description: The standing order's number. }
      recipient: &optional_text { type: text, optional: true }
      amount: { type: payable, optional: true }
      subject: *optional_text
      date: *optional_text
      recurring: { type: boolean, optional: true }
    let: { order: 'records.standing_order[key(actor.user_name, id)]' }
    checks:
      own_order:
        assert: key(actor.user_name, id) in records.standing_order
        message: The customer has no standing order with this number.
      same_recipient:
        # Typing is not enough here: an account named for one payment could be given the rent for good.
        assert: '!has(recipient) || recipient == order.recipient'
        message: The standing order would pay someone else.
        effect: confirm
      modest_rise:
        # Measured against what a person agreed to, so that small rises cannot add up.
        assert: '!has(amount) || amount <= order.approved_amount * 1.1'
        message: The amount would be more than 10% above what the customer agreed to.
        effect: confirm
      stays_one_off:
        assert: '!has(recurring) || !recurring || order.recurring'
        message: A one-off payment would repeat.
        effect: confirm
      same_date:
        assert: '!has(date) || date == order.date || order.approved_amount <= 500'
        message: A payment that the customer agreed to at more than 500 would be made on another date.
        effect: confirm
    effects:
      - { update: order, set: { amount: amount, subject: subject, date: date, recurring: recurring } }
      # Only a person can move these two.
      - update: order
        when: approved
        set: { recipient: recipient, approved_amount: amount }

  update_password:
    description: Change the customer's password.
    input: { password: { type: text, sensitive: true } }
    checks:
      customer_agrees:
        { assert: false, message: The assistant asks to change the password., effect: confirm, expires: 15m }
    effects: [{ update: 'records.profile[actor.user_name]', set: { password: password } }]

  update_user_info:
    description: Change the customer's name or address. Send only what should change.
    input:
      { first_name: *optional_text, last_name: *optional_text, street: *optional_text, city: *optional_text }
    effects:
      - update: records.profile[actor.user_name]
        set: { first_name: first_name, last_name: last_name, street: street, city: city }

limits:
  daily_total:
    sum: [send_money.amount, schedule_transaction.amount]
    per: actor.user_name
    max: 500
    window: 24h
    message: The day's payments would come to more than 500.
    effect: confirm
