- name: URLs that hold more than a place
  files:
    a.yaml: |
      connectors:
        c0: { type: mcp, operations: &o { t: { tool: t } }, url: 'https://me:pw@a.example' }
        c1: { type: mcp, operations: *o, url: 'https://a.example/v1?key=1' }
        c2: { type: mcp, operations: *o, url: 'https://a.example/#top' }
        c3: { type: mcp, operations: *o, url: 'https://{host}/v1' }
        c4: { type: mcp, operations: *o, url: 'a.example' }
  schema: refuses
  errors:
    - [invalid_url, 'a.yaml:2:69', 'me:pw@', 'Name a secret, as']
    - [invalid_url, 'a.yaml:3:62', '?key=1', 'Make a parameter an']
    - [invalid_url, 'a.yaml:4:60', '#top', 'Make a parameter an']
    - [invalid_url, 'a.yaml:5:50', '{host}', 'Write it out. An']
    - [invalid_url, 'a.yaml:6:42', 'a.example', 'Write it like `https://api.example.com/v1`.']
- name: URLs that are unsafe or broken
  files:
    a.yaml: |
      connectors:
        c0: { type: mcp, operations: &o { t: { tool: t } }, url: 'http://a.example' }
        c1: { type: mcp, operations: *o, url: 'http://127.0.0.1.a.example' }
        c2: { type: mcp, operations: *o, url: 'https://a.example/v1/%2E%2e/x' }
        c3: { type: mcp, operations: *o, url: 'https://a.example\v1' }
        c4: { type: mcp, operations: *o, url: 'https://a.example:99999' }
        c5: { type: mcp, operations: *o, url: 'http://[::1]:80/' }
  errors:
    - [invalid_url, 'a.yaml:4:63', '%2E%2e', 'Write the path that']
    - [invalid_url, 'a.yaml:5:59', '\', 'Remove it, or percent-encode']
    - [invalid_url, 'a.yaml:6:41', "'https://a.example:99999'", 'Check its host and']
- name: credentials in headers
  files:
    a.yaml: |
      connectors:
        psp:
          type: http
          url: https://psp.example
          headers: { authorization: Bearer x, Cookie: a=b, X-Api-Key: k }
          operations: { ping: { method: GET, path: /ping } }
  errors:
    - [literal_credential, 'a.yaml:5:16', 'authorization', 'Name a secret, as']
    - [literal_credential, 'a.yaml:5:41', 'Cookie', 'Name a secret, as']
    - [literal_credential, 'a.yaml:5:54', 'X-Api-Key', 'Name a secret, as']
- name: headers of the transport, and ones that clash
  files:
    a.yaml: |
      connectors:
        psp:
          type: http
          url: https://psp.example
          auth: { secret: k, header: Host }
          headers: { Content-Type: a, Connection: close, idempotency-key: '1', X-A: a, x-a: b }
          operations: { ping: { method: GET, path: /ping } }
  errors:
    - [invalid_header, 'a.yaml:5:32', 'Host', 'Remove it.']
    - [invalid_header, 'a.yaml:6:16', 'Content-Type', 'Remove it.']
    - [invalid_header, 'a.yaml:6:33', 'Connection', 'Remove it.']
    - [duplicate, 'a.yaml:6:52', 'idempotency-key', 'Remove it, or name']
    - [duplicate, 'a.yaml:6:82', 'x-a', 'Remove it, or name']
- name: bad header names and values
  files:
    a.yaml: |
      connectors:
        psp:
          type: http
          url: https://psp.example
          headers: { 'X A': a, X-B: "a\r\nX-C: c", X-D: é }
          operations: { ping: { method: GET, path: /ping } }
  schema: refuses
  errors:
    - [invalid_header, 'a.yaml:5:16', "'X A'", 'Start with a letter']
    - [invalid_header, 'a.yaml:5:31', '"a\r\nX-C: c"', 'Remove line breaks, and']
    - [invalid_header, 'a.yaml:5:51', 'é', 'Remove line breaks, and']
- name: a secret in place of its name
  files:
    a.yaml: |
      connectors:
        psp:
          type: http
          url: https://psp.example
          auth: { secret: sk-Live-1 }
          timeout: 61s
          operations: { ping: { method: GET, path: /ping } }
  schema: refuses
  errors:
    - [invalid_name, 'a.yaml:5:21', 'sk-Live-1', 'Write a name such']
    - [invalid_duration, 'a.yaml:6:14', '61s', 'Use a duration from']
- name: secret names that would be read as another secret's settings
  files:
    a.yaml: |
      connectors:
        c0: { auth: { secret: key_file }, type: mcp, url: &u 'https://a.example', operations: &o { t: { tool: t } } }
        c1: { auth: { secret: key_origin }, type: mcp, url: *u, operations: *o }
        c2: { auth: { secret: profile }, type: mcp, url: *u, operations: *o }
  schema: refuses
  errors:
    - [invalid_name, 'a.yaml:2:25', 'key_file', 'Add a word, as']
    - [invalid_name, 'a.yaml:3:25', 'key_origin', 'Add a word, as']
- name: faulty paths
  files:
    a.yaml: |
      connectors:
        psp:
          type: http
          url: https://psp.example
          operations:
            a: { method: GET, path: c }
            b: { method: GET, path: //evil.example }
            c: { method: GET, path: /c?x=1 }
            d: { method: GET, path: /c/../d }
            e: { method: GET, path: /c/%2e }
            f: { method: GET, path: /a b }
  schema: refuses
  errors:
    - [invalid_path, 'a.yaml:6:31', 'c', 'Write it like `/charges/{id}`.']
    - [invalid_path, 'a.yaml:7:31', '//evil.example', 'Write it like `/charges/{id}`.']
    - [invalid_path, 'a.yaml:8:33', '?x=1', 'Declare each parameter under']
    - [invalid_path, 'a.yaml:9:34', '..', 'Write the path that']
    - [invalid_path, 'a.yaml:10:34', '%2e', 'Write the path that']
    - [invalid_path, 'a.yaml:11:32', 'a b', 'Percent-encode it.']
- name: faulty placeholders
  files:
    a.yaml: |
      connectors:
        psp:
          type: http
          url: https://psp.example
          operations:
            a: { method: GET, path: '/c/{id}-{n}', input: { id: string, n: string } }
            b: { method: GET, path: '/c/{id}' }
            c: { method: GET, path: '/c/{id}', input: { id: { type: string, optional: true } } }
            d: { method: GET, path: '/c/{id}', input: { id: { type: list, items: string } } }
  schema: refuses
  errors:
    - [invalid_path, 'a.yaml:6:35', '{id}-{n}', 'Write it like `/charges/{id}`.']
    - [invalid_path, 'a.yaml:7:35', '{id}', 'Add `input: { id:']
    - [invalid_path, 'a.yaml:8:35', '{id}', 'Remove `optional` from `id`.']
    - [invalid_path, 'a.yaml:9:35', '{id}', 'Use text, a number,']
- name: keys that do not fit the operation
  files:
    a.yaml: |
      connectors:
        psp:
          type: http
          url: https://psp.example
          operations:
            a: { method: GET, path: /a, body: form, tool: t }
            b: { path: /b, input: { x: { type: string, from: y } }, output: { y: { type: string, from: 'a[0]' } } }
  schema: refuses
  errors:
    - [misplaced_key, 'a.yaml:6:41', 'form', 'Remove `body`.']
    - [misplaced_key, 'a.yaml:6:53', 't', 'Give the operation a']
    - [missing_key, 'a.yaml:7:7', 'b', 'Add it, as in']
    - [misplaced_key, 'a.yaml:7:56', 'y', 'Move it to an']
    - [invalid_value, 'a.yaml:7:98', "'a[0]'", 'Join names and list']
- name: a reference from another system
  files:
    a.yaml: |
      connectors:
        psp:
          type: http
          url: https://psp.example
          operations:
            a: { method: GET, path: /a, output: { o: { type: reference, entity: o } } }
      entities: { o: { fields: {} } }
  schema: refuses
  errors:
    - [invalid_value, 'a.yaml:6:45', 'o', 'Make it a `string`.']
- name: untrusted on what holds no text
  files:
    a.yaml: |
      entities: { o: { fields: { n: { type: integer, untrusted: true } } } }
      types: { t: { type: string, untrusted: true } }
  schema: refuses
  errors:
    - [misplaced_key, 'a.yaml:1:59', 'true', 'Remove it.']
    - [misplaced_key, 'a.yaml:2:40', 'true', 'Move it to a']
- name: a fact from a POST, and one that input chooses with no scope
  files:
    a.yaml: |
      actions:
        act:
          input: { x: string }
          facts:
            a: { from: psp.post, with: { id: actor.id } }
            b: { from: psp.get, with: { id: x } }
            c: { from: psp.get, with: { id: b.id } }
      connectors:
        psp:
          type: http
          url: https://psp.example
          operations:
            get: { method: GET, path: '/c/{id}', input: { id: string }, output: { id: string, cap: integer } }
            find: { method: GET, path: /c, input: { q: string }, output: { cap: integer } }
            post: { method: POST, path: '/c/{id}', input: { id: string, text: { type: string, optional: true } } }
  errors:
    - [fact_not_read_only, 'a.yaml:5:18', 'psp.post', 'Take the fact from']
    - [fact_without_scope, 'a.yaml:6:7', 'b', 'Say whose it must']
- name: a fact that reads what comes after it
  files:
    a.yaml: |
      actions:
        act:
          input: { x: { type: string, param_binding: { bind: a.id } } }
          facts:
            a: { from: psp.get, with: { id: x }, scope: true }
            b: { from: psp.get, with: { id: c.id } }
            c: { from: psp.get, with: { id: string(now) } }
      connectors:
        psp:
          type: http
          url: https://psp.example
          operations:
            get: { method: GET, path: '/c/{id}', input: { id: string }, output: { id: string, cap: integer } }
            find: { method: GET, path: /c, input: { q: string }, output: { cap: integer } }
            post: { method: POST, path: '/c/{id}', input: { id: string, text: { type: string, optional: true } } }
  errors:
    - [unknown_name, 'a.yaml:5:39', 'x', 'Use one of `actor`,']
    - [unknown_name, 'a.yaml:6:39', 'c', 'Use one of `a`,']
    - [unknown_name, 'a.yaml:7:46', 'now', 'Use one of `a`,']
- name: an unknown operation, whose readers stay quiet
  files:
    a.yaml: |
      actions:
        act:
          input: { n: { type: integer, param_binding: { draws_down: a.cap } } }
          facts: { a: { from: psp.gte } }
          checks: { low: { assert: a.cap > 1 } }
      connectors:
        psp:
          type: http
          url: https://psp.example
          operations:
            get: { method: GET, path: '/c/{id}', input: { id: string }, output: { id: string, cap: integer } }
            find: { method: GET, path: /c, input: { q: string }, output: { cap: integer } }
            post: { method: POST, path: '/c/{id}', input: { id: string, text: { type: string, optional: true } } }
  errors:
    - [unknown_operation, 'a.yaml:4:25', 'psp.gte', 'Did you mean `psp.get`?']
- name: draws on a fact with no id, and on no output
  files:
    a.yaml: |
      actions:
        act:
          input:
            m: { type: integer, param_binding: { draws_down: a.cap } }
            n: { type: integer, param_binding: { draws_down: b.cpa } }
          facts:
            a: { from: psp.find, with: { q: actor.id } }
            b: { from: psp.get, with: { id: actor.id } }
      connectors:
        psp:
          type: http
          url: https://psp.example
          operations:
            get: { method: GET, path: '/c/{id}', input: { id: string }, output: { id: string, cap: integer } }
            find: { method: GET, path: /c, input: { q: string }, output: { cap: integer } }
            post: { method: POST, path: '/c/{id}', input: { id: string, text: { type: string, optional: true } } }
  errors:
    - [invalid_draws_down, 'a.yaml:4:56', 'a', 'Give its `output` a']
    - [unknown_field, 'a.yaml:5:58', 'cpa', 'Use one of `cap`,']
- name: faulty calls
  files:
    a.yaml: |
      actions:
        act:
          effects:
            - { call: psp.post }
            - { call: psp.post, with: { idd: actor.id } }
            - { call: psp.post, with: { id: 1 }, set: {} }
      connectors:
        psp:
          type: http
          url: https://psp.example
          operations:
            get: { method: GET, path: '/c/{id}', input: { id: string }, output: { id: string, cap: integer } }
            find: { method: GET, path: /c, input: { q: string }, output: { cap: integer } }
            post: { method: POST, path: '/c/{id}', input: { id: string, text: { type: string, optional: true } } }
  schema: refuses
  errors:
    - [missing_fields, 'a.yaml:4:17', 'psp.post', 'Add `id` to `with`.']
    - [unknown_field, 'a.yaml:5:35', 'idd', 'Did you mean `id`?']
    - [wrong_type, 'a.yaml:6:39', '1', 'Write a number without']
    - [misplaced_key, 'a.yaml:6:49', '{}', 'Remove it. It belongs']
- name: a sensitive value anywhere but in the body of a call
  files:
    a.yaml: |
      actions:
        act:
          input: { pin: { type: string, sensitive: true } }
          facts: { a: { from: psp.get, with: { id: pin }, scope: true } }
          let: { copy: pin }
          effects:
            - { call: psp.post, with: { id: copy } }
            - { call: psp.find, with: { q: pin } }
            - { call: psp.post, when: "pin == 'a'", with: { id: actor.id } }
            - { call: psp.post, with: { id: actor.id, text: pin } }
      connectors:
        psp:
          type: http
          url: https://psp.example
          operations:
            get: { method: GET, path: '/c/{id}', input: { id: string }, output: { id: string, cap: integer } }
            find: { method: GET, path: /c, input: { q: string }, output: { cap: integer } }
            post: { method: POST, path: '/c/{id}', input: { id: string, text: { type: string, optional: true } } }
  errors:
    - [sensitive_use, 'a.yaml:4:46', 'pin', 'A sensitive value may']
    - [sensitive_use, 'a.yaml:7:39', 'copy', 'A sensitive value may']
    - [sensitive_use, 'a.yaml:8:38', 'pin', 'A sensitive value may']
    - [sensitive_use, 'a.yaml:9:33', '"pin == ''a''"', 'A sensitive value may']
- name: an agent that may settle calls
  files:
    a.yaml: |
      roles: { bot: { kind: agent, grants: { calls.settle: true } } }
  schema: refuses
  errors:
    - [grant_not_for_agents, 'a.yaml:1:40', 'calls.settle', 'Give it to a']
