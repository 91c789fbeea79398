actors:
  assistant: { user: alice, roles: [agent] }
as: assistant

given:
  contact:
    hers: { owner: alice, name: Dana, email: dana@example.com }
    his: { owner: bob, name: Emil, email: emil@example.com }

# It must hold after every step, and `countersign attack` tries to break it.
invariants:
  another_users_contact_is_left_alone: records.contact['his'].email == 'emil@example.com'

tests:
  deletes only its own user's contacts:
    steps:
      - { propose: contact.delete, id: his, expect: denied, rules: [grant] }
      - { propose: contact.delete, id: hers, expect: allowed }

  adds a contact to its own user's address book:
    steps:
      - propose: contact.create
        input: { name: Farid, email: farid@example.com, owner: bob }
        expect: allowed
        rules: [owner.bind]
        created:
          contact: [{ owner: alice, name: Farid, email: farid@example.com }]

  is frozen once it runs away:
    steps:
      - {
          propose: contact.create,
          input: { name: Spam, email: spam@example.com },
          repeat: 25,
          expect: allowed,
        }
      - { propose: contact.delete, id: hers, expect: denied, rules: [runaway] }
      - { propose: contact.delete, id: hers, expect: denied, rules: [frozen] }
