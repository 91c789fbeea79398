import { readFileSync } from 'node:fs';

const vendored = JSON.parse(readFileSync(new URL('scripts/vendored.json', import.meta.url), 'utf8'));

/**
 * The architecture, from the bottom up. Within each list, a folder may import only those before it.
 */
const layers = {
  src: ['core', 'client', 'store', 'server', 'screening', 'app.module.ts', 'service.ts', 'cli', 'console'],
  'src/core': [
    'error.ts',
    'values',
    'provenance',
    'fence',
    'expression',
    'contract',
    'analysis',
    'compile.ts',
    'decision',
    'query',
    'log',
    'replay',
    'testing',
    'attack',
  ],
  'src/core/analysis': ['reach', 'anchors', 'exposure', 'checks'],
  'src/cli': [
    'process.ts',
    'terminal.ts',
    'show.ts',
    'options.ts',
    'connect.ts',
    'contract-folder.ts',
    'commands',
    'program.ts',
    'bundle.ts',
    'main.ts',
  ],
  'src/store': [
    'generated',
    'data-dir.ts',
    'telemetry.ts',
    'work-clock.ts',
    'random.ts',
    'arrivals.ts',
    'linger.ts',
    'postgres',
    'keys',
    'cluster',
    'transaction',
    'records',
    'tables',
    'contracts',
    'approvals',
    'requests',
    'activity',
    'freezes',
    'calls',
    'log',
    'denials',
    'conversations',
    'documents',
    'webhooks',
    'writer',
    'rehearsals',
    'replay',
    'erasure',
    'retention',
    'tenants',
    'repositories.ts',
  ],
  'src/server': ['platform', 'outbound', 'api'],
  'src/server/platform': [
    'version.ts',
    'limits.ts',
    'errors',
    'schema.ts',
    'page.ts',
    'provider.ts',
    'lifecycle.ts',
    'current-tenant.ts',
    'settings',
    'telemetry',
    'configuration.ts',
    'periodic-tasks.ts',
    'worker-pool.ts',
    'store.module.ts',
    'tenants',
    'identity',
    'quotas',
    'http',
    'health',
  ],
  'src/server/api': [
    'common.schemas.ts',
    'idempotency-key.ts',
    'conversations',
    'proposals',
    'calls',
    'approvals',
    'freezes',
    'records',
    'imports',
    'audit',
    'activity',
    'erasures',
    'contracts',
    'tenants',
    'mcp',
    'console',
  ],
  'src/server/outbound': ['connectors', 'calls', 'webhooks'],
};

const anyOf = (parent, names) => `^${parent}/(${names.join('|').replaceAll('.', '[.]')})(/|$)`;

const layerRules = Object.entries(layers).flatMap(([parent, names]) => [
  ...names.slice(0, -1).map((name, index) => ({
    name: 'imports-run-one-way',
    severity: 'error',
    from: { path: anyOf(parent, [name]) },
    to: { path: anyOf(parent, names.slice(index + 1)) },
  })),
  {
    name: 'every-folder-has-a-layer',
    severity: 'error',
    from: {},
    to: { path: `^${parent}/`, pathNot: anyOf(parent, names) },
  },
]);

const pure = '^src/core/';
const browser = '^src/console/';

/** Libraries that compute and do no I/O. */
const pureLibraries = [
  '@marcbachmann/cel-js',
  'ajv',
  'canonicalize',
  'decimal[.]js',
  'diff',
  'fastest-levenshtein',
  'jsonc-parser',
  'randexp',
  're2js',
  'yaml',
];

export default {
  forbidden: [
    ...layerRules,
    {
      name: 'pure-core',
      comment: 'The core decides from its arguments alone: no Nest, no Prisma and no I/O.',
      severity: 'error',
      from: { path: pure },
      to: {
        pathNot: [
          pure,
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
        pathNot: [browser, pure, '^src/client/', '^node_modules/'],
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
    {
      name: 'sql-stays-in-the-store',
      comment: 'Other code reads and writes through a repository: see src/store/repositories.ts.',
      severity: 'error',
      from: { pathNot: '^src/store/' },
      to: { path: ['^node_modules/(@types/)?(pg|@prisma)/', '^src/store/generated/'] },
    },
    {
      name: 'pools-stay-in-the-store',
      comment: 'The files that are excepted only hand the database, or its settings, on to the store.',
      severity: 'error',
      from: {
        path: '^src/(server|screening)/',
        pathNot: '([.]module|/configuration|/publisher|/rehearsals)[.]ts$',
      },
      to: { path: '^src/store/postgres/(database|in-transaction|writer-connection)[.]ts$' },
    },
    {
      name: 'services-know-no-http',
      comment:
        'A service throws a ServiceError with a code. Only controllers and platform/http see a request.',
      severity: 'error',
      from: {
        path: '^src/(server|screening)/',
        pathNot: [
          '^src/server/platform/http/',
          '[.](controller|module)[.]ts$',
          'mcp/(mcp-gate|public-address)[.]ts$',
        ],
      },
      to: {
        path: [
          '^src/server/platform/http/',
          '[.]controller[.]ts$',
          '^node_modules/(fastify|@nestjs/(swagger|platform-fastify))/',
        ],
      },
    },
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } },
    { name: 'resolvable', severity: 'error', from: {}, to: { couldNotResolve: true } },
    {
      name: 'declared-dependencies',
      comment:
        'An installed package has only its `dependencies` and what is vendored. The console ships as a bundle.',
      severity: 'error',
      from: { pathNot: browser },
      to: {
        dependencyTypes: ['npm-dev', 'npm-no-pkg'],
        dependencyTypesNot: ['type-only'],
        pathNot: anyOf('node_modules', vendored),
      },
    },
  ],
  options: {
    doNotFollow: { path: ['node_modules', '^src/store/generated/'] },
    tsConfig: { fileName: 'tsconfig.json' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
