/**
 * A contract's id is the SHA-256 of its meaning, as canonical JSON. This file is version 1 of that JSON: every
 * key below is part of the format, whatever the property that it is read from is called. Ids are in signed logs,
 * so a key is never renamed, and a new one is `undefined` unless a contract uses it. A change that cannot keep
 * to that needs a new prefix beside `sha256:`.
 */
import canonicalize from 'canonicalize';
import { createHash } from 'node:crypto';
import { whole } from '../values/canonical.js';
import type { OAuthClient, Parameter } from './connector.js';
import type {
  ActionEffect,
  Assignment,
  CallEffect,
  Check,
  Claim,
  Connector,
  ConnectorAuth,
  ConnectorOperation,
  Contract,
  Draw,
  Endpoint,
  Enforcement,
  Entity,
  Fact,
  Field,
  Grant,
  Limit,
  LimitSource,
  Move,
  NamedAction,
  Output,
  Part,
  Repetition,
  Role,
  Shape,
  ToolSetting,
  Transitions,
} from './contract.js';
import type { Waiver } from './waiver.js';
import type { Query } from './query.js';

/** What a check's `on` was by default when the format was fixed. */
const unwrittenOperations = 'create,update';

type Meaning = Omit<Contract, 'id' | 'files' | 'ledger' | 'suspensions'>;
/** Linking works these out from the rest. */
type Linked = 'boundFields' | 'drawnBy' | 'referredBy' | 'indexedFields';
/** The first changes no meaning, and the others follow from an operation's schema. */
type Unhashed = 'position' | 'closed' | 'nullable';

export function contractId(meaning: Meaning): string {
  const text = canonicalize(encodeContract(meaning)) ?? '';
  return `sha256:${createHash('sha256').update(text).digest('hex')}`;
}

function encodeContract({
  claims,
  roles,
  entities,
  actions,
  limits,
  operations,
  queries,
  tools,
  ...rest
}: Meaning): object {
  const named = [...actions.values()].filter((action) => action.kind === 'named');
  return whole(rest, {
    claims: [...claims.values()].map(encodeClaim),
    roles: [...roles.values()].map(encodeRole),
    entities: [...entities.values()].map(encodeEntity),
    actions: unlessEmpty(named.map(encodeAction)),
    queries: unlessEmpty([...queries.values()].map(encodeQuery)),
    tools: tools && [...tools].map(encodeTool),
    limits: unlessEmpty(limits.map(encodeLimit)),
    operations: unlessEmpty([...operations.values()].map(encodeOperation)),
  });
}

function encodeTool([tool, { name, description, hidden, ...rest }]: [string, ToolSetting]): object {
  return whole(rest, { tool, name, description, hidden });
}

function encodeClaim({ name, path, shape, many, optional, ...rest }: Claim): object {
  return whole(rest, { name, path, shape: encodeShape(shape), many, optional });
}

function encodeRole({ name, kind, grants, ...rest }: Role): object {
  return whole(rest, { name, kind, grants: [...grants].map(encodeGrant) });
}

function encodeGrant([name, { when, fields, ...rest }]: [string, Grant]): object {
  return whole(rest, { name, when: when?.canonical, fields: fields && [...fields] });
}

function encodeEntity(entity: Omit<Entity, Linked>): object {
  const {
    name,
    description,
    agentWritable,
    waivers,
    shortIds,
    table,
    key,
    tenantColumn,
    renamedFrom,
    removed,
    fields,
    checks,
    draws,
    ...rest
  } = entity;
  return whole(rest, {
    name,
    description,
    agentWritable,
    waivers: waivers?.map(encodeWaiver),
    shortIds: shortIds && [shortIds.prefix, shortIds.length],
    table: table && [table.schema, table.name],
    key,
    tenantColumn,
    renamedFrom,
    removed,
    fields: [...fields.values()].map(encodeField),
    checks: checks.map(encodeCheck),
    draws: draws.map(encodeDraw),
  });
}

function encodeField(field: Omit<Field, Unhashed>): object {
  const {
    name,
    description,
    shape,
    optional,
    untrusted,
    key,
    default: preset,
    orNull,
    renamedFrom,
    columns,
    defaultValue,
    ...rules
  } = field;
  const { bind, assert, immutableAfterSet, agentWritable, waivers, sensitive, transitions, ...rest } = rules;
  return whole(rest, {
    ...encodePart({
      name,
      description,
      shape,
      optional,
      untrusted,
      key,
      default: preset,
      orNull,
      renamedFrom,
    }),
    columns,
    defaultValue,
    bind: bind?.canonical,
    assert: assert?.canonical,
    immutableAfterSet,
    agentWritable,
    waivers: waivers?.map(encodeWaiver),
    sensitive,
    transitions: transitions && encodeTransitions(transitions),
  });
}

function encodeWaiver({ reason, actions, direction, ...rest }: Waiver): object {
  return whole(rest, { reason, actions, direction });
}

function encodeTransitions({ initial, moves, ...rest }: Transitions): object {
  return whole(rest, { initial, moves: moves.map(encodeMove) });
}

function encodeMove({ from, to, roles, when, approval, ...rest }: Move): object {
  return whole(rest, {
    from,
    to,
    roles,
    when: when?.canonical,
    approval: approval && encodeEnforcement(approval),
  });
}

function encodeDraw({
  entity,
  field,
  reference,
  anchorEntity,
  anchorField,
  byAction,
  fact,
  ...rest
}: Draw): object {
  return whole(rest, { entity, field, reference, anchorEntity, anchorField, byAction, fact });
}

function encodeCheck({ name, message, enforcement, assert, on, ...rest }: Omit<Check, 'template'>): object {
  return whole(rest, {
    name,
    message,
    assert: assert.canonical,
    enforcement: enforcement.effect === 'deny' ? undefined : encodeEnforcement(enforcement),
    on: on.join() === unwrittenOperations ? undefined : on,
  });
}

function encodeEnforcement(enforcement: Enforcement): object {
  if (enforcement.effect !== 'confirm') {
    const { effect, ...rest } = enforcement;
    return whole(rest, { effect });
  }
  const { effect, approvers, when, count, expiresMs, ...rest } = enforcement;
  return whole(rest, { effect, approvers, when: when?.canonical, count, expiresMs });
}

function encodeLimit({
  name,
  message,
  enforcement,
  measure,
  sources,
  max,
  windowMs,
  calendar,
  roles,
  ...rest
}: Omit<Limit, 'template'>): object {
  return whole(rest, {
    name,
    message,
    enforcement: encodeEnforcement(enforcement),
    measure,
    sources: sources.map(encodeLimitSource),
    max,
    // A period's length comes from the runtime's zone data, on which an id must not depend.
    windowMs: calendar ? undefined : windowMs,
    calendar: calendar && [calendar.unit, calendar.zone],
    roles,
  });
}

function encodeLimitSource({ subject, member, per, ...rest }: LimitSource): object {
  return whole(rest, { subject, member, per: per.map(({ canonical }) => canonical) });
}

function encodeAction(action: NamedAction): object {
  const { kind, name, description, input, facts, lets, checks, effects, calls, returns, ...rest } = action;
  return whole(rest, {
    kind,
    name,
    description,
    input: encodeEntity(input),
    facts: unlessEmpty(facts.map(encodeFact)),
    lets: [...lets].map(([variable, { canonical }]) => [variable, canonical]),
    checks: checks.map(encodeCheck),
    effects: effects.map(encodeEffect),
    calls: unlessEmpty(calls.map(encodeCall)),
    returns: returns && [...returns].map(([key, { canonical }]) => [key, canonical]),
  });
}

function encodeQuery({
  name,
  description,
  input,
  entity,
  where,
  order,
  limit,
  fields,
  ...rest
}: Omit<Query, 'paths'>): object {
  return whole(rest, {
    name,
    description,
    input: [...input.values()].map(encodePart),
    entity,
    where: where?.canonical,
    order: order.map(({ field, descending }) => [field, descending]),
    limit,
    fields,
  });
}

function encodeFact({ name, operation, args, scope, ...rest }: Fact): object {
  return whole(rest, {
    name,
    operation: operation.name,
    args: [...args].map(encodeAssignment),
    scope: scope?.canonical,
  });
}

function encodeEffect({
  operation,
  entity,
  target,
  set,
  unset,
  named,
  when,
  forEach,
  ...rest
}: ActionEffect): object {
  return whole(rest, {
    operation,
    entity,
    target: target?.canonical,
    set: [...set].map(encodeAssignment),
    unset,
    named,
    when: when?.canonical,
    forEach: forEach && encodeLoop(forEach),
  });
}

function encodeCall({ operation, wholeResult, forwarded, args, when, forEach, ...rest }: CallEffect): object {
  return whole(rest, {
    operation: operation.name,
    wholeResult,
    forwarded,
    args: [...args].map(encodeAssignment),
    when: when?.canonical,
    forEach: forEach && encodeLoop(forEach),
  });
}

function encodeAssignment([name, { value, ifPresent, ...rest }]: [string, Assignment]): object {
  return whole(rest, { name, value: value.canonical, ifPresent });
}

function encodeLoop({ list, as, ...rest }: NonNullable<Repetition['forEach']>): object {
  return whole(rest, { list: list.canonical, as });
}

function encodeOperation(operation: ConnectorOperation): object {
  const {
    name,
    description,
    connector,
    endpoint,
    input,
    output,
    sources,
    readOnly,
    wholeResult,
    failedWhen,
    inputSchema,
    ...rest
  } = operation;
  return whole(rest, {
    name,
    description,
    readOnly,
    wholeResult,
    connector: encodeConnector(connector),
    endpoint: encodeEndpoint(endpoint),
    input: encodeShape(input),
    inputSchema,
    output: { type: 'object', fields: [...output.fields.values()].map(encodeOutput) },
    sources: [...sources],
    failedWhen: failedWhen?.map(({ path, values, ...more }) => whole(more, { path, values })),
  });
}

function encodeConnector(connector: Connector): object {
  const {
    name,
    description,
    url,
    auth,
    headers,
    idempotent,
    idempotencyHeader,
    timeoutMs,
    minorUnits,
    ...rest
  } = connector;
  return whole(rest, {
    name,
    description,
    url,
    auth: auth && encodeAuth(auth),
    headers: [...headers],
    idempotent,
    idempotencyHeader,
    timeoutMs,
    minorUnits: minorUnits && [...minorUnits],
  });
}

function encodeAuth({ secret, header, scheme, oauth, ...rest }: ConnectorAuth): object {
  return whole(rest, { secret, header, scheme, oauth: oauth && encodeOAuth(oauth) });
}

function encodeOAuth({ tokenUrl, scope, audience, clientAuth, ...rest }: OAuthClient): object {
  return whole(rest, { tokenUrl, scope, audience, clientAuth });
}

function encodeParameter([input, { in: place, name, style, explode, ...rest }]: [string, Parameter]): object {
  return whole(rest, { input, in: place, name, style, explode });
}

function encodeEndpoint(endpoint: Endpoint): object {
  if (endpoint.type === 'mcp') {
    const { type, tool, ...rest } = endpoint;
    return whole(rest, { type, tool });
  }
  const { type, method, path, body, parameters, ...rest } = endpoint;
  return whole(rest, {
    type,
    method,
    path,
    body,
    parameters: parameters && [...parameters].map(encodeParameter),
  });
}

function encodeOutput(output: Omit<Output, Unhashed | 'key' | 'default' | 'orNull'>): object {
  const { name, description, shape, optional, untrusted, renamedFrom, sensitive, agentReadable, ...rest } =
    output;
  return whole(rest, {
    ...encodePart({ name, description, shape, optional, untrusted, renamedFrom }),
    sensitive,
    agentReadable,
  });
}

function encodePart(part: Omit<Part, Unhashed>): object {
  const {
    name,
    description,
    shape,
    optional,
    untrusted,
    key,
    default: preset,
    orNull,
    renamedFrom,
    ...rest
  } = part;
  return whole(rest, {
    name,
    description,
    shape: encodeShape(shape),
    optional,
    untrusted,
    key,
    default: preset,
    orNull,
    renamedFrom,
  });
}

function encodeShape(shape: Shape): object {
  switch (shape.type) {
    case 'string': {
      const { type, minLength, maxLength, pattern, ...rest } = shape;
      return whole(rest, { type, minLength, maxLength, pattern });
    }
    case 'integer':
    case 'decimal':
    case 'currency': {
      const { type, min, max, precision, currency, ...rest } = shape;
      return whole(rest, { type, min, max, precision, currency });
    }
    case 'boolean':
    case 'date':
    case 'datetime': {
      const { type, ...rest } = shape;
      return whole(rest, { type });
    }
    case 'enum': {
      const { type, values, renamedFrom, ...rest } = shape;
      return whole(rest, {
        type,
        values: values.toSorted(),
        renamedFrom: renamedFrom && Object.fromEntries(renamedFrom),
      });
    }
    case 'reference': {
      const { type, entity, ...rest } = shape;
      return whole(rest, { type, entity });
    }
    case 'list':
    case 'map': {
      const { type, items, minLength, maxLength, ...rest } = shape;
      return whole(rest, { type, items: encodeShape(items), minLength, maxLength });
    }
    case 'object': {
      const { type, fields, opaque, dropsUnknown, ...rest } = shape;
      return whole(rest, {
        type,
        fields: [...fields.values()].map(encodePart),
        opaque: opaque?.kinds,
        dropsUnknown,
      });
    }
  }
}

function unlessEmpty(items: readonly object[]): readonly object[] | undefined {
  return items.length > 0 ? items : undefined;
}
