/** Both policy servers have small heaps, which Go by default collects very often. This trades memory for speed. */
export const goRuntimeEnv = { GOGC: '800' };
