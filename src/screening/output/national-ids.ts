// One country at a time, since the package's index loads about a hundred.
import { validate as cpf } from 'stdnum/lib/cjs/br/cpf.js';
import { validate as sin } from 'stdnum/lib/cjs/ca/sin.js';
import { validate as ric } from 'stdnum/lib/cjs/cn/ric.js';
import { validate as idnr } from 'stdnum/lib/cjs/de/idnr.js';
import { validate as dni } from 'stdnum/lib/cjs/es/dni.js';
import { validate as nie } from 'stdnum/lib/cjs/es/nie.js';
import { validate as nir } from 'stdnum/lib/cjs/fr/nir.js';
import { validate as aadhaar } from 'stdnum/lib/cjs/in/aadhaar.js';
import { validate as codiceFiscale } from 'stdnum/lib/cjs/it/codicefiscale.js';
import { validate as bsn } from 'stdnum/lib/cjs/nl/bsn.js';
import { validate as pesel } from 'stdnum/lib/cjs/pl/pesel.js';
import { isOtherNumber, precedes, type Span } from './span.js';

interface Scheme {
  readonly name: string;
  readonly shape: RegExp;
  /** Absent: the scheme has no check digit, and its shape holds its rules. */
  readonly validate?: (id: string) => { isValid: boolean };
  readonly label: RegExp;
  /** A way of writing it that is telling enough to need no label. */
  readonly telling?: RegExp;
}

const always = /^/;
const anyLabel =
  /national[ _-]?id|identity|(?<!(?:employee|customer|member|student|user) )\bid (?:card|number)|tax[ _-]?id/i;

const schemes: readonly Scheme[] = [
  {
    name: 'a US Social Security number',
    shape: /(?!000|666|9)\d{3}[ -]?(?!00)\d\d[ -]?(?!0000)\d{4}/,
    // Case tells `userSsn` from `businessName`.
    label: /SSN|Ssn|ssns?(?![a-z])|\bssn|[Ss]ocial[ _]?[Ss]ecurity|SOCIAL[ _]?SECURITY/,
    telling: /-\d\d-/,
  },
  {
    name: 'a UK National Insurance number',
    shape: /(?!BG|GB|KN|NK|NT|TN|ZZ)[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z] ?\d\d ?\d\d ?\d\d ?[A-D]/,
    label: /\bni(?:no)?\b|national[ _]?insurance|insurance[ _]?n(?:o|umber)/i,
    telling: /^[A-Z]{2}.*[A-D]$/,
  },
  {
    name: 'a Canadian SIN',
    shape: /\d{3}[ -]?\d{3}[ -]?\d{3}/,
    validate: sin,
    label: /\bSIN\b|"sin"|[Ss]ocial [Ii]nsurance/,
  },
  {
    name: 'a Brazilian CPF',
    shape: /\d{3}\.?\d{3}\.?\d{3}-?\d\d/,
    validate: cpf,
    label: /cpf/i,
    telling: /\..*-/,
  },
  {
    name: 'a Chinese resident id',
    shape: /\d{6}(?:19|20)\d{9}[\dX]/,
    validate: ric,
    label: /身份证/,
    telling: always,
  },
  { name: 'a German tax id', shape: /\d\d ?\d{3} ?\d{3} ?\d{3}/, validate: idnr, label: /steuer|idnr/i },
  { name: 'a Spanish DNI', shape: /\d{8}-?[A-Z]/, validate: dni, label: /\b(?:dni|nif)\b/i },
  {
    name: 'a Spanish NIE',
    shape: /[XYZ]-?\d{7}-?[A-Z]/,
    validate: nie,
    label: /\bni[ef]\b/i,
    telling: always,
  },
  {
    name: 'a French NIR',
    shape: /[12] ?\d\d ?\d\d ?\d[\dAB] ?\d{3} ?\d{3} ?\d\d/,
    validate: nir,
    label: /\bnir\b|insee|s[ée]cu/i,
    telling: / /,
  },
  {
    name: 'an Indian Aadhaar number',
    shape: /\d{4}[ -]?\d{4}[ -]?\d{4}/,
    validate: aadhaar,
    label: /aadhaa?r/i,
  },
  {
    name: 'an Italian fiscal code',
    shape: /[A-Z]{6}\w\w[A-Z]\w\w[A-Z]\w{3}[A-Z]/,
    validate: codiceFiscale,
    label: /fiscal/i,
    telling: /\d/,
  },
  { name: 'a Dutch BSN', shape: /\d{4}\.?\d\d\.?\d{3}/, validate: bsn, label: /bsn|burgerservice/i },
  { name: 'a Polish PESEL', shape: /\d{11}/, validate: pesel, label: /pesel/i },
].map((scheme) => ({
  ...scheme,
  shape: new RegExp(`(?<![a-z\\d]|\\d[.-])${scheme.shape.source}(?![a-z\\d]|[.-]\\d)`, 'gi'),
}));

export function nationalIdsIn(text: string): Span[] {
  return schemes.flatMap(({ name, shape, validate, label, telling }) =>
    Array.from(text.matchAll(shape)).flatMap(({ index: start, 0: id }) => {
      const isMeant =
        precedes(label, text, start) ||
        ((telling?.test(id) === true || precedes(anyLabel, text, start)) && !isOtherNumber(text, start));
      if (!isMeant || validate?.(id.toUpperCase()).isValid === false) return [];
      return [{ start, end: start + id.length, reason: `holds ${name}` }];
    }),
  );
}
