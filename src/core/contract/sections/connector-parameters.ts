import { suggestion } from '../../expression/suggest.js';
import { pathInputs, sendsBody, type Connector, type HttpEndpoint, type Parameter } from '../connector.js';
import type { Part } from '../contract.js';
import type { Location } from '../diagnostic.js';
import type { Report } from '../report.js';
import { quoted } from '../wording.js';
import { readBoolean, readChoice, readEntries, readKeys, readText } from '../yaml/read.js';
import type { Entry, Tree } from '../yaml/tree.js';
import { checkInputHeader } from './connector-headers.js';

const places = ['query', 'header', 'body', 'none'] as const;
const styles = ['form', 'spaceDelimited', 'pipeDelimited', 'deepObject'] as const;

/** An operation's `parameters`: where, and under which names, its inputs are sent. */
export function readParameters(
  tree: Tree,
  endpoint: HttpEndpoint,
  inputs: ReadonlyMap<string, Part>,
  connector: Connector,
  report: Report,
): Map<string, Parameter> {
  const inPath = pathInputs(endpoint);
  const usual = sendsBody(endpoint.method) ? 'member' : 'query';
  const parameters = new Map<string, Parameter>();
  for (const entry of readEntries(tree, report) ?? []) {
    const { text, at } = entry.key;
    if (!inputs.has(text)) {
      const message = `This operation has no input ${quoted(text)}.`;
      report.add(at, { code: 'unknown_field', message, hint: suggestion(text, inputs.keys()) });
    } else if (inPath.includes(text)) {
      refuse(at, `${quoted(text)} fills a segment of the path.`, 'Remove it from `parameters`.', report);
    } else {
      parameters.set(text, readParameter(entry, usual, connector, report));
    }
  }
  const sent = [...inputs.keys()]
    .filter((name) => !inPath.includes(name))
    .map((name): Parameter => parameters.get(name) ?? { in: usual, name });
  checkPlaces(sent, endpoint, tree.at, report);
  return parameters;
}

function readParameter(
  { key, value }: Entry,
  usual: Parameter['in'],
  connector: Connector,
  report: Report,
): Parameter {
  const keys = readKeys(value, ['in', 'name', 'style', 'explode'], 'a parameter', report) ?? {};
  const place = readChoice(keys.in, places, 'a place for a parameter', report) ?? usual;
  const name = readText(keys.name, report) ?? key;
  if (place === 'header') checkInputHeader(name, connector, report);
  const styled = keys.style ?? keys.explode;
  if (place !== 'query') {
    if (styled) refuse(styled.at, 'Only a query parameter has a style.', 'Add `in: query`.', report);
    return { in: place, name: name.text };
  }
  if (!keys.in && !styled) return { in: place, name: name.text };
  // The defaults are OpenAPI's.
  const style = readChoice(keys.style, styles, 'a style', report) ?? 'form';
  return {
    in: place,
    name: name.text,
    style,
    explode: readBoolean(keys.explode, report) ?? style === 'form',
  };
}

function checkPlaces(
  sent: readonly Parameter[],
  { method }: HttpEndpoint,
  at: Location,
  report: Report,
): void {
  const seen = new Set<string>();
  for (const { in: place, name } of sent) {
    const spot = `${place} ${place === 'header' ? name.toLowerCase() : name}`;
    if (seen.has(spot)) refuse(at, `Two inputs are sent as ${quoted(name)}.`, 'Rename one of them.', report);
    seen.add(spot);
  }
  if (!sent.some((parameter) => parameter.in === 'body')) return;
  if (method === 'GET') refuse(at, 'A GET has no body.', 'Send the input `in: query`.', report);
  else if (sent.filter((parameter) => ['body', 'member'].includes(parameter.in)).length > 1) {
    const message = 'An input that is `in: body` is the whole body, so no other input can go there.';
    refuse(at, message, 'Leave `in` out for a member of the body.', report);
  }
}

function refuse(at: Location, message: string, hint: string, report: Report): void {
  report.add(at, { code: 'invalid_value', message, hint });
}
