import type { Span } from './span.js';

/** Each is tried only where a word begins, and reads that word once. */
const prefixed: Readonly<Record<string, RegExp>> = {
  'an AWS access key': /(?:AKIA|ASIA)[A-Z\d]{16}\b/,
  'a GitHub token': /gh[pousr]_[A-Za-z\d]{30,}|github_pat_\w{30,}/,
  'a GitLab token': /glpat-[\w-]{20,}/,
  'a Google key': /AIza[\w-]{30,}|GOCSPX-[\w-]{20,}|ya29\.[\w.-]{30,}/,
  "a model provider's key": /sk-(?=[\w-]{0,40}(?:[A-Z]|[a-z\d]{16}))[\w-]{20,}|(?:hf|gsk)_[A-Za-z\d]{30,}/,
  'a Stripe key': /[sr]k_(?:live|test)_[A-Za-z\d]{16,}|whsec_[A-Za-z\d+/=]{24,}/,
  'a Slack token': /(?:xox[abeprs]|xapp)-\d[A-Za-z\d-]{10,}/,
  'a SendGrid key': /SG\.[\w-]{16,}\.[\w-]{16,}/,
  'an npm or PyPI token': /npm_[A-Za-z\d]{36,}|pypi-AgE[\w-]{50,}/,
  'a conversation handle': /csh_[\w-]{30,}/,
  'a signed token': /eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,}/,
};

/** The key is the first group, and ends the match. */
const patterns = [
  ...Object.entries(prefixed).map(([name, { source }]) => ({
    name,
    pattern: new RegExp(`(?<![\\w-])(${source})`, 'g'),
  })),
  {
    name: 'a private key',
    pattern: /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----[^]*?(?:-----END [A-Z ]{0,40}-----|$))/g,
  },
  {
    name: 'a value that is called a key',
    pattern:
      /(?:(?:api|secret|access)[ _-]?(?:key|token|secret)|client[ _-]?secret|auth[ _-]?token|bearer)(?: is)?[\s\\"'`*:=]{1,8}(?=[\w+/-]{0,40}\d)([\w+/-]{20,}={0,2})/gi,
  },
];

export function apiKeysIn(text: string): Span[] {
  return patterns.flatMap(({ name, pattern }) =>
    Array.from(text.matchAll(pattern), ({ index, 0: { length }, 1: key = '' }) => ({
      start: index + length - key.length,
      end: index + length,
      reason: `holds ${name}`,
    })),
  );
}
