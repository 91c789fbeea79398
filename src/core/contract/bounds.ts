export const maxContractFiles = 1000;
export const maxContractBytes = 2 * 1024 * 1024;
/** What aliases may add to a contract, as if each were written out. Named types may add as much. */
export const maxAliasedCharacters = 2 * 1024 * 1024;
export const maxNestingLevels = 32;
export const maxDiagnostics = 1000;

export const maxNameCharacters = 64;
export const maxRoleNameCharacters = 256;
export const maxEntityFields = 500;
export const maxEnumValues = 1000;
/** Of a description, a message, a pattern, an enum value or a claim's path. */
export const maxTextCharacters = 2000;

export const defaultStringCharacters = 10_000;
export const maxStringCharacters = 100_000;

export const defaultCollectionItems = 100;
export const maxCollectionItems = 10_000;
export const maxNamedTypes = 500;
/** Of one type, with the named types in it written out. */
export const maxShapeLevels = 8;
export const maxShapeParts = 1000;

export const maxMoves = 200;
export const maxLets = 100;
export const maxEffects = 100;
export const maxFacts = 8;
export const defaultCallTimeoutMs = 10_000;
export const maxCallTimeoutMs = 60_000;
/** The worst case of all the rules that one proposal runs, with each turn of its loops. */
export const maxDecisionSteps = 20_000_000;

const dayMs = 24 * 60 * 60 * 1000;
export const defaultExpiryMs = dayMs;
export const maxExpiryMs = 30 * dayMs;
export const maxWindowMs = 366 * dayMs;
export const maxApprovers = 10;
/** A rule whose approvers have a condition holds a proposal once for each set of values that this reads. */
export const maxConditionalHolds = 50;
export const defaultQueryItems = 25;
export const maxQueryItems = 500;
/** The references that one path of a query follows. */
export const maxQueryHops = 3;

export const maxLimits = 200;
export const maxKeyParts = 16;
export const maxCallsPerAction = 100;
export const maxWritesPerAction = 1000;
/** Of the records that one decision reads. It holds the lock while they load. */
export const maxReadCharacters = 16 * 1024 * 1024;
export const maxReadRecords = 20_000;
/** How often one decision may read what it has just written, and then a record that it has not read yet. */
export const maxChainedReads = 100;
/** Of the records that one decision writes, each as often as it is written. So a record never outgrows a read. */
export const maxWrittenCharacters = 4 * 1024 * 1024;
