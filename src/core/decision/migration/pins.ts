import type { Contract } from '../../contract/contract.js';
import { changeFrom, pastRenamings } from '../../contract/evolution/renaming.js';

type Pins = Readonly<Record<string, readonly string[]>>;

/** A conversation's pins follow their entities to their new names. */
export function pinsToday(
  contract: Contract,
  { id, pins }: { readonly id: string; readonly pins: Pins },
): Pins {
  // The id is a version 7 UUID, which starts with its time. That tells which entity is meant by a name that has passed on.
  const openedMs = parseInt(id.replace('-', '').slice(0, 12), 16);
  return pastRenamings(contract).reduce(
    (earlier, { entities, at_ms: atMs }) =>
      Object.fromEntries(
        Object.entries(earlier).flatMap(([name, ids]) => {
          const isReused = entities.some(({ to }) => to === name) || contract.entities.has(name);
          const later = openedMs > atMs && isReused ? name : changeFrom(entities, name)?.to;
          return later === undefined ? [] : [[later, ids]];
        }),
      ),
    pins,
  );
}
