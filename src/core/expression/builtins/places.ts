/**
 * Where a path, a URL or an address leads. Text that two programs could read in different ways makes the call
 * fail, and is not merely false, so that `!within(…)` denies it too.
 */
import type { ExpressionProblem } from '../expression.js';
import type { Node } from '../node.js';
import { booleanType, isJoined, type Type } from '../type.js';
import { scanCost, strict, type Builtin, type Implementation } from './builtin.js';

const maxHostCharacters = 253;
const hostType: Type = { kind: 'string', maxLength: maxHostCharacters };

/** A control character, a Windows separator, or an escape that a server could decode to a dot or a separator. */
const ambiguousInPath = /[\p{Cc}\\]|%(?:2e|2f|5c|00|25|c0|c1|u[\da-f]{4})|^\/\//iu;
/** Windows drops the dots and spaces that end a name, and servlet containers drop what follows a semicolon. */
const disguisedParent = /^(?!\.\.$)\s*\.\s*\.[\s.]*(?:;.*)?$/;
/** A home folder, a drive or a URL: what looks like its first segment is where it starts from. */
const ownStart = /^(?:~|[^/]*:)/;

/** The segments of the normalised path. Those of an absolute path start with an empty one. */
function segmentsOf(path: string): string[] | undefined {
  if (path === '' || ambiguousInPath.test(path)) return undefined;
  const start = path.startsWith('/') ? [''] : [];
  // In a URL, `..` removes an empty segment, and means nothing after `?` or `#`.
  const mayClimb = !/[?#]|\/\//.test(path) && !ownStart.test(path);
  const kept: string[] = [];
  for (const segment of path.split('/')) {
    if (segment === '..') {
      if (!mayClimb || kept.pop() === undefined) return undefined;
    } else if (disguisedParent.test(segment)) return undefined;
    else if (segment !== '' && segment !== '.') kept.push(segment);
  }
  return [...start, ...kept];
}

function isWithin(path: string, root: string): boolean | undefined {
  const [inner, outer] = [segmentsOf(path), segmentsOf(root)];
  if (!inner || !outer || path.startsWith('/') !== root.startsWith('/')) return undefined;
  if (outer.length === 0 && ownStart.test(inner[0] ?? '')) return undefined;
  return outer.every((segment, at) => inner[at] === segment);
}

/** The operands of `a + b + c`. */
function piecesOf(node: Node): Node[] {
  return node.kind === 'call' && node.name === '+' ? node.args.flatMap(piecesOf) : [node];
}

/** A value that is joined into the root must be one name, or a user called `..` or `bob/` would get another's folder. */
const within: Implementation = (args, compile) => {
  const [pathNode, ...pieces] = [...args.slice(0, 1), ...args.slice(1).flatMap(piecesOf)];
  const isSound = (text: string, at: number): boolean => {
    if (pieces[at]?.kind === 'literal') return true;
    return at === 0
      ? text !== '' && !text.split('/').includes('..')
      : !/^[\s.]*$|\//.test(text.normalize('NFKC'));
  };
  return strict((path: string, ...texts: string[]) => {
    if (!texts.every(isSound)) return undefined;
    const root = texts.join('');
    const verdict = isWithin(path, root);
    // Some systems fold a full-width dot or slash to the plain one.
    return verdict === isWithin(path.normalize('NFKC'), root.normalize('NFKC')) ? verdict : undefined;
  })(pathNode ? [pathNode, ...pieces] : [], compile);
};

function rootProblems(_: Node, root: Node): ExpressionProblem[] {
  return piecesOf(root)
    .filter(({ type }) => isJoined(type))
    .map(({ span }) => ({
      code: 'root_joined_elsewhere',
      message: 'This root is joined elsewhere, so its parts cannot be checked for slashes and dots.',
      hint: "Join it in place, as in `within(path, '/data/' + actor.user_name)`.",
      span,
    }));
}

/** What the two standards for international names map differently, or drop. */
const unstableInHost = /[ßẞς\p{Default_Ignorable_Code_Point}]/u;

/** In lower case and ASCII, without a final dot. */
function normalHost(given: string): string | undefined {
  const name = given.replace(/\.$/, '');
  if (name.length > maxHostCharacters || !URL.canParse(`https://${name}`)) return undefined;
  const { hostname } = new URL(`https://${name}`);
  if (/^\[[\da-f:.]+\]$/i.test(name)) return hostname;
  const isPlain = name.split('.').every((label) => /^[\p{L}\p{N}\p{M}_-]+$/u.test(label));
  if (!isPlain || unstableInHost.test(name) || name !== name.normalize('NFKC')) return undefined;
  // `0x7f.1` is an address to some programs, and a name to others.
  if (/^[\d.]+$/.test(hostname) && hostname !== name) return undefined;
  return hostname.length <= maxHostCharacters ? hostname : undefined;
}

function hostOf(url: string): string | undefined {
  if (/[\s\\\p{C}]/u.test(url)) return undefined;
  const [, host] = /^https?:\/\/(\[[^\]/]*\]|[^:/?#]+)(?::\d{1,5})?(?:[/?#]|$)/i.exec(url) ?? [];
  return host && normalHost(host);
}

/** Quotes, comments, `%`, `!` and encoded words can each hide a second address in the part before the `@`. */
function domainOf(address: string): string | undefined {
  const [, domain] = /^[\p{L}\p{N}\p{M}._+'=&#-]+@([^@[]+)$/u.exec(address) ?? [];
  return domain && normalHost(domain);
}

function isWithinDomain(host: string, domain: string): boolean | undefined {
  const [inner, outer] = [normalHost(host), normalHost(domain)];
  if (inner === undefined || outer === undefined) return undefined;
  return inner === outer || inner.endsWith(`.${outer}`);
}

const stepsPerHost = 50;
const hostCost = (args: readonly Node[]): number => scanCost(args) + stepsPerHost * args.length;

export const places: readonly Builtin[] = [
  {
    name: 'within',
    parameters: ['string', 'string'],
    result: booleanType,
    readsPartsOf: 1,
    problems: rootProblems,
    cost: (args) => 2 * scanCost(args),
    implementation: within,
  },
  {
    name: 'hostOf',
    parameters: ['string'],
    result: hostType,
    cost: hostCost,
    implementation: strict(hostOf),
  },
  {
    name: 'domainOf',
    parameters: ['string'],
    result: hostType,
    cost: hostCost,
    implementation: strict(domainOf),
  },
  {
    name: 'withinDomain',
    parameters: ['string', 'string'],
    result: booleanType,
    cost: hostCost,
    implementation: strict(isWithinDomain),
  },
];
