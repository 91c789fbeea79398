import { maxNameCharacters, maxRoleNameCharacters } from '../bounds.js';
import { approvedVariable } from '../contract.js';
import { clearedMember } from '../connector.js';
import { opaqueMember } from '../opaque.js';
import type { Report } from '../report.js';
import { quoted } from '../wording.js';
import type { Scalar } from '../yaml/tree.js';

const maxForeignNameCharacters = 128;

const celKeywords: readonly string[] =
  'as break const continue else false for function if import in let loop namespace null package return true var void while'.split(
    ' ',
  );

const builtInRules =
  'draws_down duplicate_id effect error expired fact frozen grant open_proposals referenced rejected stale transition'.split(
    ' ',
  );

const ruleVariables = ['actor', 'now', 'old', 'value', 'record', 'records', 'conversation'];

export function whyKeyword(name: string): string | undefined {
  return celKeywords.includes(name) ? 'it is a keyword of CEL' : undefined;
}

export function whyReservedInEntity(name: string): string | undefined {
  return whyTaken(name, [...ruleVariables, 'id']);
}

export function whyReservedInAction(name: string): string | undefined {
  return whyTaken(name, [...ruleVariables, approvedVariable, 'input']);
}

function whyTaken(name: string, variables: readonly string[]): string | undefined {
  return variables.includes(name) ? 'expressions already use that name' : whyKeyword(name);
}

/** Whether the key is a usable name. `reserved` says why it is taken, if it is. */
export function checkName(
  key: Scalar,
  what: string,
  reserved: string | undefined,
  report: Report,
  isValid = isName,
): boolean {
  const name = key.text;
  if (reserved) {
    report.add(key.at, {
      code: 'reserved_name',
      message: `${quoted(name)} cannot name ${what}: ${reserved}.`,
      hint: `Choose another name, such as ${quoted(`${name}_info`)}.`,
    });
  } else if (!isValid(name)) {
    const snakeCase = name
      .replace(/(?<=[a-z\d])(?=[A-Z])|[ .-]+/g, '_')
      .replace(/^_+/, '')
      .toLowerCase();
    report.add(key.at, {
      code: 'invalid_name',
      message: `${quoted(name)} cannot name ${what}.`,
      hint: isName(snakeCase)
        ? `Did you mean ${quoted(snakeCase)}?`
        : `Start with a-z and go on with a-z, 0-9 or _, up to ${String(maxNameCharacters)} characters.`,
    });
  } else {
    return true;
  }
  report.faultyNames.add(name);
  return false;
}

export function checkRuleName(key: Scalar, what: string, report: Report): void {
  checkName(key, what, builtInRules.includes(key.text) ? 'a built-in rule has that name' : undefined, report);
}

function isName(name: string): boolean {
  return name.length <= maxNameCharacters && /^[a-z][a-z0-9_]*$/.test(name);
}

/** For a value that another system may have named, such as `dryRun`, and that rules read by that name. */
export function isVariableName(name: string): boolean {
  return name.length <= maxNameCharacters && /^[a-z]\w*$/i.test(name);
}

/** Another system chose it, so almost any text will do. A rule reads an unusual one as `options['dry-run']`. */
export function isMemberName(name: string): boolean {
  const isOurs = ['__proto__', '[]', opaqueMember, clearedMember].includes(name);
  return !isOurs && name.length <= maxForeignNameCharacters && name === name.trim() && /^\P{C}+$/u.test(name);
}

export function checkMemberName({ text, at }: Scalar, what: string, report: Report): boolean {
  if (isMemberName(text)) return true;
  report.add(at, {
    code: 'invalid_name',
    message: `${quoted(text)} cannot name ${what}.`,
    hint: `Use 1 to ${String(maxForeignNameCharacters)} visible characters, and not \`__proto__\`, \`[]\` or \`${opaqueMember}\`.`,
  });
  return false;
}

/** `a.b` beside `a`. The analysis spells a path with dots, so it would take a rule on one for a rule on the other. */
export function shadowedMember(names: readonly string[]): string | undefined {
  const all = new Set(names);
  return names.find((name) => [...name.matchAll(/\./g)].some(({ index }) => all.has(name.slice(0, index))));
}

/** Roles are named by identity providers, so almost any text will do. */
export function checkRoleName({ text, at }: Scalar, report: Report): void {
  if (text !== '' && text === text.trim() && text.length <= maxRoleNameCharacters && !/\p{Cc}/u.test(text))
    return;
  report.add(at, {
    code: 'invalid_name',
    message: `${quoted(text)} cannot name a role.`,
    hint: `Use 1 to ${String(maxRoleNameCharacters)} characters on one line, with no space at either end.`,
  });
}
