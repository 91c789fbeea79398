import { parseDocument } from 'yaml';
import type { Report } from '../report.js';
import { explainSyntaxError } from './syntax-mistakes.js';
import { TreeBuilder, type AliasBudget } from './tree-builder.js';
import type { Tree } from './tree.js';

/** Each recovery parses the file again. */
const maxRecoveriesPerFile = 10;

/** A file's tree, or `undefined` if it is empty. */
export function parseFile(file: string, budget: AliasBudget, report: Report): Tree | undefined {
  let text = report.textOf(file);
  const unreadable: Tree = { kind: 'faulty', at: { file, start: 0, end: 0 } };

  const control = text.search(/(?![\t\n\x85])[\p{Cc}\p{Cs}]/u);
  if (control >= 0) {
    report.add(
      { file, start: control, end: control + 1 },
      {
        code: 'invalid_character',
        message: 'The file contains a control character.',
        hint: 'Remove it. If the file was saved as UTF-16, save it as UTF-8.',
      },
    );
    return unreadable;
  }

  const blanked = new Set<number>();
  for (;;) {
    // The failsafe schema leaves every scalar as text, whatever a %YAML directive asks for.
    const document = parseDocument(text, {
      schema: 'failsafe',
      merge: false,
      uniqueKeys: false,
      prettyErrors: false,
    });
    const [error] = document.errors.sort((a, b) => a.pos[0] - b.pos[0]);
    const isClosingRule = error?.code === 'MULTIPLE_DOCS' && text.slice(error.pos[0]).trim() === '---';
    if (!error || isClosingRule) {
      return document.contents
        ? new TreeBuilder(file, blanked, budget, report).build(document.contents)
        : undefined;
    }

    // Errors after the first mostly follow from it, so blank out its cause and look again.
    const { span, mistake, contained } = explainSyntaxError(error, document, text);
    report.add({ file, ...span }, mistake);
    if (!contained || blanked.size === maxRecoveriesPerFile) return unreadable;
    blanked.add(span.start);
    text = text.slice(0, span.start) + '_'.repeat(span.end - span.start) + text.slice(span.end);
  }
}
