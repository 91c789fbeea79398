/**
 * An approval commits what was shown, or is stale. So the whole outcome is compared: the input, every write
 * and every call. The one part that may differ is where a running balance stands, and then its change may not.
 */
import type { ConnectorOperation } from '../../contract/connector.js';
import { isPlainDecimal, subtractNumbers } from '../../values/decimal.js';
import { isList, own, type Value, type Values } from '../../values/value.js';
import { canonicalJson } from '../../values/canonical.js';
import { sameValue } from '../stages/candidate.js';
import type { Write } from '../decision.js';
import type { HeldCall, HeldWrite, ShownOutcome } from './held.js';
import { withoutOrigins } from '../origins/origins.js';

const datesAndTimes = /\d{4}-\d\d-\d\d(?:T\d\d:\d\d:\d\d(?:\.\d+)?Z)?/g;

/** `shown` was worked out at the time `at`. With `apartFromTimes`, any date or time equals any other. */
export function isSameOutcome(
  shown: ShownOutcome,
  present: ShownOutcome,
  at: string,
  apartFromTimes: boolean,
): boolean {
  if (shown.writes.length !== present.writes.length || shown.calls.length !== present.calls.length)
    return false;
  if (shown.referred !== undefined && shown.referred !== present.referred && !apartFromTimes) return false;
  const exemptions = shown.writes.map((write, place) => exemptionsOf(write, present.writes[place], at));
  const textOf = ({ input = {}, writes, calls }: ShownOutcome): string => {
    const text = canonicalJson([
      withoutOrigins(input),
      writes.map((write, place) => termsOfWrite(write, exemptions[place])),
      calls.map((call, place) => termsOfCall(call, shown.calls[place] ?? call)),
    ]);
    return apartFromTimes ? text.replace(datesAndTimes, '') : text;
  };
  return textOf(shown) === textOf(present);
}

/** What a write adds to a number or appends to a list. `undefined` if it does neither. */
export function changeOf({ before, data }: Write, field: string): Value | undefined {
  const [from, to] = [before && own(before, field), own(data, field)];
  if (isList(from) && isList(to))
    return sameValue(from, to.slice(0, from.length)) ? to.slice(from.length) : undefined;
  if (typeof from !== 'string' || typeof to !== 'string') return undefined;
  return isPlainDecimal(from) && isPlainDecimal(to) ? subtractNumbers(to, from) : undefined;
}

/** The fields to which a write gives another value. A delete has none. */
export function changedFields({ before = {}, data }: Write): string[] {
  return Object.keys(withoutOrigins({ ...before, ...data })).filter(
    (name) => !sameValue(own(before, name), own(data, name)),
  );
}

/** The write sets this field to the time of its proposal, as `updated_at: now` does. */
export function isTimestamp({ data }: Write, field: string, at: string): boolean {
  const value = own(data, field);
  return value === at || value === at.slice(0, 10);
}

/** All that decides where a call goes, and as whom. */
export function destinationOf({ connector, endpoint }: ConnectorOperation): Values {
  const { name, url = name, headers, auth, minorUnits } = connector;
  const parameters = endpoint.type === 'http' ? endpoint.parameters : undefined;
  const { tokenUrl = '', scope = '', audience = '' } = auth?.oauth ?? {};
  return {
    url,
    ...(parameters && {
      parameters: [...parameters].map(([input, sent]) => [
        input,
        sent.in,
        sent.name,
        sent.style ?? '',
        sent.explode ?? false,
      ]),
    }),
    ...(minorUnits && { minor_units: [...minorUnits].map((entry) => entry.join()) }),
    ...(auth?.oauth && { oauth: [tokenUrl, scope, audience] }),
    endpoint:
      endpoint.type === 'http'
        ? ['http', endpoint.method, endpoint.path, endpoint.body]
        : ['mcp', endpoint.tool],
    headers: Object.fromEntries(headers),
    auth: auth ? [auth.secret, auth.header, auth.scheme] : [],
  };
}

interface Exemptions {
  readonly running: readonly string[];
  /** Whatever moves a balance may stamp its record too, so what these replace does not count. */
  readonly timestamps: readonly string[];
}

function exemptionsOf(shown: HeldWrite, present: HeldWrite | undefined, at: string): Exemptions {
  return {
    running: shown.running.filter((name) => present?.running.includes(name)),
    timestamps: Object.keys(shown.data).filter(
      (name) => shown.operation === 'update' && isTimestamp(shown, name, at),
    ),
  };
}

function termsOfWrite(write: Write, exemptions: Exemptions | undefined): Value {
  const { operation, entity, id, before = {}, data } = write;
  const { running = [], timestamps = [] } = exemptions ?? {};
  return [
    operation,
    entity,
    id,
    without(before, [...running, ...timestamps]),
    without(data, running),
    running.map((name) => changeOf(write, name) ?? { becomes: own(data, name) ?? '' }),
  ];
}

/** A proposal that was stored in format 1 knows only part of its calls' destinations. */
function termsOfCall({ id, operation, args, destination }: HeldCall, shown: HeldCall): Value {
  return [id, operation, args, Object.keys(shown.destination).map((part) => own(destination, part) ?? '')];
}

function without(data: Values, names: readonly string[]): Values {
  return Object.fromEntries(Object.entries(withoutOrigins(data)).filter(([name]) => !names.includes(name)));
}
