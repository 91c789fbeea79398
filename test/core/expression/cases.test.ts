import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { compile, contextWith, expressionOf, types } from './world.js';

function filesIn(folder) {
  const url = new URL(`cases/${folder}/`, import.meta.url);
  return readdirSync(url).map((file) => [file, parse(readFileSync(new URL(file, url), 'utf8'))]);
}

// A case is `[source, value, { with, as }]`. A value of null means that the evaluation fails.
describe.each(filesIn('values'))('values: %s', (_, cases) => {
  test.for(cases)('%s', ([source, value, options]) => {
    const { evaluate } = expressionOf(source, types[options?.as]);
    expect(evaluate(contextWith(options?.with))).toEqual(value ?? undefined);
  });
});

// Each problem is `[code, underlined text, part of the hint]`.
describe.each(filesIn('problems'))('problems: %s', (_, cases) => {
  test.for(cases)('$source', ({ source, as, problems }) => {
    const found = compile(source, types[as]).problems ?? [];
    expect(found.map(({ code, span, hint }) => [code, source.slice(span.start, span.end), hint])).toEqual(
      problems.map(([code, text, hint]) => [code, text, expect.stringContaining(hint)]),
    );
  });
});
