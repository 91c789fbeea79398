export const maxSourceCharacters = 4096;
/** Brackets, calls and member accesses inside one another. */
export const maxNestingLevels = 64;
/** Also counts each operator of a chain such as `a || b || c`. */
export const maxTreeLevels = 250;
/** Members and element types, at any depth, of a list or an object that an expression builds. */
export const maxTypeParts = 2000;
/** The worst case of one evaluation. A step is about one comparison. */
export const maxCostSteps = 5_000_000;
/** On each side of the point, for any computed number. */
export const maxComputedDigits = 100;
export const maxJoinedCharacters = 1_000_000;
export const maxJoinedItems = 100_000;
/** `join` and `replace` fail beyond this: their worst case is far above any real one, so it is not refused. */
export const maxBuiltCharacters = 100_000;
/** For a `lists.range` whose count is neither a literal nor a size. */
export const maxRangeItems = 1000;
/** Of a tree in which functions, `cel.bind` and optional values are written out. */
export const maxTreeParts = 10_000;
export const maxExpandedLevels = 400;
/** Shared functions that call each other. */
export const maxCallLevels = 8;
/** All that is read and copied in writing shared functions out. */
export const maxExpandedParts = 200_000;
export const maxExpandedPartsInContract = 5_000_000;

export const maxIdCharacters = 256;
