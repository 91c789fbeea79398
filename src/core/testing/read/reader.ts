import type { Contract } from '../../contract/contract.js';
import type { Report } from '../../contract/report.js';
import { quoted } from '../../contract/wording.js';
import { reportWrongType } from '../../contract/yaml/read.js';
import { typeOfTree, type Scalar, type Tree } from '../../contract/yaml/tree.js';
import { suggestion } from '../../expression/suggest.js';
import type { IdOf } from '../test-case.js';

/** What the readers of one test share. */
export class TestReader {
  /** The proposals that the steps read so far have named. */
  readonly names = new Set<string>();

  constructor(
    readonly contract: Contract,
    readonly report: Report,
  ) {}

  /** Checks the name, and stands in for the id. */
  readonly idOf: IdOf = (name, at) => {
    if (!this.names.has(name)) {
      const message = `No step so far is named ${quoted(name)}.`;
      const hint =
        'Give a `propose` step that name with `named`. If you mean the text itself, put it in quotes.';
      this.report.add(at, { code: 'unknown_name', message, hint });
    }
    return `$${name}`;
  };

  /** One value of any type, for its text: `7` is as good an id as `q7`. */
  scalar(tree: Tree | undefined, what: string): Scalar | undefined {
    if (tree?.kind === 'scalar' && typeOfTree(tree) !== 'null') return tree;
    reportWrongType(tree, what, 'Write one value.', this.report);
    return undefined;
  }

  /** `what` completes "… is not". */
  find<T>(tree: Tree | undefined, known: ReadonlyMap<string, T>, what: string): T | undefined {
    const name = this.scalar(tree, what);
    if (name && !known.has(name.text)) {
      const message = `${quoted(name.text)} is not ${what}.`;
      this.report.add(name.at, { code: 'unknown_name', message, hint: suggestion(name.text, known.keys()) });
    }
    return name && known.get(name.text);
  }
}
