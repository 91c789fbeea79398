import { visit, type Document, type YAMLError } from 'yaml';
import type { Span } from '../../expression/node.js';
import { maxNestingLevels } from '../bounds.js';
import type { Mistake } from '../report.js';

export const leadingBang: Mistake = {
  code: 'yaml_needs_quotes',
  message: 'YAML reads a value that starts with `!` as a tag, not as "not".',
  hint: 'Put the whole expression in double quotes. Contracts use no YAML tags.',
};

export const tooDeep: Mistake = {
  code: 'too_deep',
  message: `The YAML is nested more than ${String(maxNestingLevels)} levels deep.`,
  hint: 'Look for brackets that are never closed.',
};

export const noBreakSpaceHint = 'Replace the no-break spaces, which come with pasted text, by plain spaces.';

export interface SyntaxMistake {
  readonly span: Span;
  readonly mistake: Mistake;
  /** The span is one whole value, and the rest of the file can be read without it. */
  readonly contained: boolean;
}

/** Names the cause of a YAML error in the terms of someone who was writing an expression. */
export function explainSyntaxError(error: YAMLError, document: Document, text: string): SyntaxMistake {
  const offset = Math.min(causeOf(error, document, text), text.trimEnd().length);
  const lineStart = text.slice(0, offset).lastIndexOf('\n') + 1;
  const line = text.slice(lineStart).split('\n', 1).join('').trimEnd();
  const lineEnd = lineStart + line.length;

  const [prefix] = /^ *[\w.]+: +/.exec(line) ?? [];
  const unquoted = prefix && offset >= lineStart + prefix.length && unquotedValue(line.slice(prefix.length));
  if (unquoted)
    return { span: { start: lineStart + prefix.length, end: lineEnd }, mistake: unquoted, contained: true };

  const span = { start: offset, end: Math.max(offset + 1, Math.min(error.pos[1], lineEnd)) };
  return { span, mistake: otherMistake(error, line), contained: false };
}

/** The parser notices an open quote where the text runs out, and bad indentation before its key. */
function causeOf({ code, message, pos }: YAMLError, document: Document, text: string): number {
  let offset = pos[0];
  if (code === 'BAD_INDENT') offset += Math.max(0, text.slice(offset).search(/[^ ]/));
  if (message.startsWith('Missing closing')) {
    visit(document, {
      Scalar(_, { range }) {
        if (range?.[1] === pos[0] && range[0] < range[1]) offset = range[0];
      },
    });
  }
  return offset;
}

function unquotedValue(value: string): Mistake | undefined {
  const needsQuotes = (message: string): Mistake => ({
    code: 'yaml_needs_quotes',
    message,
    hint: 'Put the whole value in quotes, or write `>-` and move it to the next line, indented.',
  });
  if (value.startsWith('!')) return leadingBang;
  if (/^(?:'[^']*'|"[^"\\]*"|\[[^\]]*\])\s*[^\s#,'}\]]/.test(value)) {
    return needsQuotes('YAML ends a value at the quote or bracket that closes its first one.');
  }
  if (/^[^'"[{|>&*#].*: /.test(value))
    return needsQuotes('YAML reads `: ` inside a value as the start of a mapping.');
  return undefined;
}

function otherMistake(error: YAMLError, line: string): Mistake {
  if (error.code === 'RESOURCE_EXHAUSTION') return tooDeep;
  if (error.code === 'TAB_AS_INDENT' || /^ *\t/.test(line)) {
    return {
      code: 'yaml_tab',
      message: 'YAML does not allow tabs as indentation.',
      hint: 'Indent with spaces.',
    };
  }
  if (error.code === 'MULTIPLE_DOCS') {
    return {
      code: 'yaml_syntax',
      message: 'A contract file holds one YAML document.',
      hint: 'Move what follows into a file of its own; the files of a folder are merged.',
    };
  }
  return {
    code: 'yaml_syntax',
    message: `This is not valid YAML: ${error.message}.`,
    hint: hintFor(error, line),
  };
}

function hintFor(error: YAMLError, line: string): string {
  if (error.code === 'BAD_DQ_ESCAPE')
    return 'Inside double quotes write `\\\\` for a backslash, or use single quotes.';
  if (error.message.includes('quote')) return 'Close this quote.';
  if (error.message.includes('end with a')) return 'Close the bracket that is opened on or above this line.';
  if (line.startsWith('```')) return 'Remove the Markdown fence from around the YAML.';
  if (/^[<=>]{7}/.test(line)) return 'Resolve the merge conflict.';
  if (line.includes('\u00A0')) return noBreakSpaceHint;
  if (line.includes('{') && !/INDENT|IMPLICIT_KEY/.test(error.code))
    return 'Inside `{ }`, quote any value that contains a comma, a bracket or `: `.';
  return 'Keys of one mapping start in the same column, and each is followed by a colon and a space.';
}
