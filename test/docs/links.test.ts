import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parsers } from 'prettier/plugins/markdown';
import { expect, it } from 'vitest';

const files = [
  ...readdirSync('.'),
  ...['bench', 'contracts', 'docs', 'examples', 'schema', 'scripts', 'src', 'test'].flatMap((folder) =>
    readdirSync(folder, { recursive: true }).map((file) => join(folder, file)),
  ),
].filter((file) => !/node_modules|generated/.test(file));
const pages = files.filter((file) => file.endsWith('.md'));

const read = (file) => readFileSync(file, 'utf8');
const flatten = (node) => [node, ...(node.children ?? []).flatMap(flatten)];
const parsed = new Map(pages.map((page) => [page, flatten(parsers.markdown.parse(read(page)))]));

/** The anchors that GitHub gives a page's headings. A repeated one is numbered. */
function anchorsOf(page) {
  const slugs = (parsed.get(page) ?? [])
    .filter(({ type }) => type === 'heading')
    .map((heading) => flatten(heading).reduce((text, { value = '' }) => text + value, ''))
    .map((text) =>
      text
        .toLowerCase()
        .replace(/[^\p{L}\p{N}_ -]/gu, '')
        .replaceAll(' ', '-'),
    );
  return slugs.map((slug, at) => {
    const repeats = slugs.slice(0, at).filter((earlier) => earlier === slug).length;
    return repeats ? `${slug}-${repeats}` : slug;
  });
}

function linksOf(page) {
  return parsed
    .get(page)
    .filter(({ url }) => url !== undefined && !/^[a-z]+:/.test(url))
    .map(({ url }) => {
      const [path, anchor] = decodeURI(url).split('#');
      return { from: page, path: path ? join(dirname(page), path) : page, anchor };
    });
}

const isBroken = ({ path, anchor }) =>
  !existsSync(path) || (anchor !== undefined && !anchorsOf(path).includes(anchor));

it('resolves every relative link and anchor in the Markdown files', () => {
  const links = pages.flatMap(linksOf);
  expect(links.length).toBeGreaterThan(100);
  expect(links.filter(isBroken)).toEqual([]);
});

it('resolves every page and anchor that the source quotes', () => {
  const quoted = files
    .filter((file) => /\.(tsx?|js|ya?ml|json)$/.test(file) && !file.startsWith('test/'))
    .flatMap((from) =>
      [...read(from).matchAll(/(?<![\w/])(docs\/[\w/-]+\.md)(?:#([\w-]+))?/g)].map(([, path, anchor]) => ({
        from,
        path,
        anchor,
      })),
    );
  expect(quoted.filter(({ anchor }) => anchor)).not.toEqual([]);
  expect(quoted.filter(isBroken)).toEqual([]);
});

it('finds every source file and folder that a page names', () => {
  const named = pages.flatMap((from) =>
    parsed
      .get(from)
      .filter(
        ({ type, value }) => type === 'inlineCode' && /^(src|test|bench|scripts)\/[\w./-]+$/.test(value),
      )
      .map(({ value }) => ({ from, path: value })),
  );
  expect(named).not.toEqual([]);
  expect(named.filter(isBroken)).toEqual([]);
});

it('lists every page of the manual in its index', () => {
  const listed = linksOf('docs/README.md').map(({ path }) => path);
  expect(pages.filter((page) => page.startsWith('docs/') && !listed.includes(page))).toEqual([
    'docs/README.md',
  ]);
});
