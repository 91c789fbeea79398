import { setFlagsFromString } from 'node:v8';

/** For a command that streams. Little is alive at any time, but V8 would let more garbage pile up the longer it runs. */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1 --heap-growing-percent=20');
}
