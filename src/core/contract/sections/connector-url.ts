import type { Part } from '../contract.js';
import type { Report } from '../report.js';
import { quoted } from '../wording.js';
import { locateSpan } from '../yaml/locate-span.js';
import { readText } from '../yaml/read.js';
import type { Tree } from '../yaml/tree.js';
import { suggestion } from '../../expression/suggest.js';

interface Fault {
  readonly message: string;
  readonly hint: string;
}

const dotSegment = /(?<=\/)(?:\.|%2e){1,2}(?=[/;]|$)/i;
const dotSegmentFault = {
  message: 'A `.` or `..` segment could lead out of the path.',
  hint: 'Write the path that it stands for.',
};

/** The first that matches is reported, at the text that it matches. */
const urlFaults: readonly (Fault & { readonly pattern: RegExp })[] = [
  {
    pattern: /\$?\{[^}]*\}?|\}/,
    message: "A connector's URL is fixed, so that no input can choose where a call goes.",
    hint: "Write it out. An input can fill a segment of an operation's `path`.",
  },
  {
    pattern: /^(?!https?:\/\/[^/]).+/is,
    message: "A connector's URL starts with `https://` and a host.",
    hint: 'Write it like `https://api.example.com/v1`.',
  },
  {
    pattern: /(?<=^https?:\/\/)[^/?#]*@/i,
    message: 'A URL cannot hold a user name or a password.',
    hint: 'Name a secret, as in `auth: { secret: psp_key, scheme: basic }`.',
  },
  {
    pattern: /[?#].*/s,
    message: "A connector's URL has no query and no fragment.",
    hint: 'Make a parameter an `input` of the operations, and a key an `auth` secret.',
  },
  {
    pattern: /[\s\\\p{C}]/u,
    message: 'A URL cannot hold a space, a backslash or an invisible character.',
    hint: 'Remove it, or percent-encode it.',
  },
  { pattern: dotSegment, ...dotSegmentFault },
];

export function readUrl(tree: Tree | undefined, report: Report): string | undefined {
  const scalar = readText(tree, report);
  if (!scalar) return undefined;
  const { text, at } = scalar;
  for (const { pattern, ...fault } of urlFaults) {
    const match = pattern.exec(text);
    if (!match) continue;
    const span = { start: match.index, end: match.index + match[0].length };
    report.add(locateSpan(scalar, span, report.textOf(at.file)), { code: 'invalid_url', ...fault });
    return undefined;
  }
  if (URL.canParse(text)) return new URL(text).href;
  report.add(at, {
    code: 'invalid_url',
    message: 'This is not a valid URL.',
    hint: 'Check its host and its port.',
  });
  return undefined;
}

/** `inputs` is absent if they could not be read. */
export function readPath(
  tree: Tree | undefined,
  inputs: ReadonlyMap<string, Part> | undefined,
  report: Report,
): string | undefined {
  const scalar = readText(tree, report);
  if (!scalar) return undefined;
  const { text, at } = scalar;
  const refuse = (start: number, end: number, fault: Fault): void => {
    report.add(locateSpan(scalar, { start, end }, report.textOf(at.file)), {
      code: 'invalid_path',
      ...fault,
    });
  };
  const query = text.search(/[?#]/);
  if (!/^\/(?!\/)/.test(text)) {
    refuse(0, text.length, {
      message: "A path starts with one slash, and is added to the connector's URL.",
      hint: 'Write it like `/charges/{id}`.',
    });
  } else if (query >= 0) {
    refuse(query, text.length, {
      message: 'A path has no query and no fragment.',
      hint: 'Declare each parameter under `input`. A GET or a DELETE sends them as its query, and so does `in: query`.',
    });
  } else {
    const faults = [...text.matchAll(/[^/]+/g)].flatMap(({ 0: segment, index }) => {
      const fault = faultOfSegment(segment, inputs);
      if (fault) refuse(index, index + segment.length, fault);
      return fault ?? [];
    });
    if (faults.length === 0) return text;
  }
  return undefined;
}

function faultOfSegment(segment: string, inputs: ReadonlyMap<string, Part> | undefined): Fault | undefined {
  const [, before = '', name, after = ''] = /^([^{}]*)\{([^{}]+)\}([^{}]*)$/.exec(segment) ?? [];
  if (name)
    return faultOfSegment(`${before}_${after}`, inputs) ?? (inputs && faultOfPlaceholder(name, inputs));
  if (/[{}]/.test(segment))
    return {
      message: 'A segment has at most one placeholder, since the other side could split two elsewhere.',
      hint: 'Write it like `/charges/{id}`.',
    };
  if (dotSegment.test(`/${segment}`)) return dotSegmentFault;
  if (/^(?:[\w.~!$&'()*+,;=:@-]|%[\da-f]{2})+$/i.test(segment)) return undefined;
  return { message: 'This segment has a character that a path cannot hold.', hint: 'Percent-encode it.' };
}

function faultOfPlaceholder(name: string, inputs: ReadonlyMap<string, Part>): Fault | undefined {
  const input = inputs.get(name);
  if (!input)
    return {
      message: `This operation has no input ${quoted(name)}.`,
      hint: inputs.size > 0 ? suggestion(name, inputs.keys()) : `Add \`input: { ${name}: string }\`.`,
    };
  if (input.optional)
    return {
      message: `${quoted(name)} is optional, so leaving it out would change the path.`,
      hint: `Remove \`optional\` from ${quoted(name)}.`,
    };
  if (!['boolean', 'list', 'map', 'object'].includes(input.shape.type)) return undefined;
  return {
    message: `${quoted(name)} is of the type \`${input.shape.type}\`, so it cannot fill a segment.`,
    hint: 'Use text, a number, a date or an enum.',
  };
}
