import type { Contract, Entity } from '../../../core/contract/contract.js';
import { quoted } from '../../../core/contract/wording.js';
import { isSameTable, type Catalog } from '../catalog.js';
import { showTable, type Problem } from '../problem.js';

/**
 * The entities whose rows the next contract would leave behind or give other ids. Rules would no longer see them,
 * and totals are kept by id. A table or key that is gone has been renamed, so the entity may follow it.
 */
export function checkMoves(previous: Contract, next: Contract, { relations }: Catalog): Problem[] {
  return [...next.entities.values()].flatMap((entity) => {
    const old = previous.entities.get(entity.name);
    const relation = relations.find((each) => old?.table && isSameTable(each, old.table));
    if (!old || !relation) return [];
    const keyOf = ({ key }: Entity): readonly string[] => key ?? relation.primaryKey ?? ['id'];
    const hasOldKey = keyOf(old).every((name) => relation.columns.some((column) => column.name === name));
    const stays = entity.table !== undefined && isSameTable(entity.table, relation);
    if (stays && (!hasOldKey || keyOf(old).join('\0') === keyOf(entity).join('\0'))) return [];
    const change = stays ? 'would get other ids' : 'would be left behind';
    return {
      code: 'entity_moved',
      entity: entity.name,
      message: `The records of ${quoted(entity.name)} are the rows of ${showTable(relation)}, and ${change}, with what they count towards.`,
      hint: 'Keep its `table` and `key`, or declare an entity of another name.',
    };
  });
}
