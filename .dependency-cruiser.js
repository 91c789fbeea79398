const pure = '^src/(json|expression|contract|contract-tests|decision|provenance|fence|log)/';
const browser = '^src/console/';

/** Libraries that compute and do no I/O. */
const pureLibraries = [
  '@marcbachmann/cel-js',
  'ajv',
  'canonicalize',
  'decimal[.]js',
  'fastest-levenshtein',
  'jsonc-parser',
  're2js',
  'yaml',
];

export default {
  forbidden: [
    {
      name: 'pure-core',
      comment: 'The core decides from its arguments alone: no Nest, no Prisma and no I/O.',
      severity: 'error',
      from: { path: pure },
      to: {
        pathNot: [
          pure,
          '^src/error[.]ts$',
          '^(node:)?(assert|assert/strict|crypto|util)$',
          `^node_modules/(${pureLibraries.join('|')})/`,
        ],
      },
    },
    {
      name: 'console-uses-the-api',
      comment: 'The console runs in a browser, and reaches the service only by its public API.',
      severity: 'error',
      from: { path: browser },
      to: {
        pathNot: [browser, pure, '^src/client/', '^src/audit/denial-row[.]ts$', '^node_modules/'],
        dependencyTypesNot: ['type-only'],
      },
    },
    { name: 'console-is-bundled', severity: 'error', from: { pathNot: browser }, to: { path: browser } },
    {
      name: 'screening-stays-outside',
      comment: 'No guarantee rests on a detector, so only what assembles the service may import one.',
      severity: 'error',
      from: { pathNot: '^src/(screening/|cli/|(app[.]module|service)[.]ts$)' },
      to: { path: '^src/screening/' },
    },
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } },
    { name: 'resolvable', severity: 'error', from: {}, to: { couldNotResolve: true } },
    {
      name: 'declared-dependencies',
      comment: 'An installed package has only its `dependencies`. The console ships as a bundle.',
      severity: 'error',
      from: { pathNot: browser },
      to: { dependencyTypes: ['npm-dev', 'npm-no-pkg'], dependencyTypesNot: ['type-only'] },
    },
  ],
  options: {
    doNotFollow: { path: ['node_modules', '^src/store/generated/'] },
    tsConfig: { fileName: 'tsconfig.json' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
