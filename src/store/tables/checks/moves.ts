import type { Contract, Entity } from '../../../core/contract/contract.js';
import { renamingBetween } from '../../../core/contract/evolution/renaming-between.js';
import { changeTo, laterName, type Conversion } from '../../../core/contract/evolution/renaming.js';
import { quoted } from '../../../core/contract/wording.js';
import { isSameTable, type Catalog, type Relation } from '../catalog.js';
import { showTable, type Problem } from '../problem.js';

/**
 * The entities whose rows the next contract would leave behind or give other ids. Rules would no longer see them,
 * and totals are kept by id. A table or column that is gone has been renamed, so the entity may follow it.
 */
export function checkMoves(previous: Contract, next: Contract, { relations }: Catalog): Problem[] {
  const { entities: changes } = renamingBetween(previous, next);
  return [...next.entities.values()].flatMap((entity) => {
    const { from = '', conversion = {} } = changeTo(changes, entity.name) ?? {};
    const old = previous.entities.get(from);
    const relation = relations.find((each) => old?.table && isSameTable(each, old.table));
    const loss = old && relation && lossOf(old, entity, relation, conversion);
    if (!loss) return [];
    return {
      code: 'entity_moved',
      entity: entity.name,
      message: `The records of ${quoted(entity.name)} are the rows of ${showTable(relation)}, and ${loss}.`,
      hint: 'Keep its `table`, its `key` and the columns that it draws with, or declare an entity of another name.',
    };
  });
}

function lossOf(old: Entity, next: Entity, relation: Relation, conversion: Conversion): string | undefined {
  if (!next.table || !isSameTable(next.table, relation))
    return 'would be left behind, with what they count towards';
  const isReplaced = (before: readonly string[] = [], after: readonly string[] = before): boolean =>
    before.join('\0') !== after.join('\0') &&
    before.every((name) => relation.columns.some((column) => column.name === name));
  const keyOf = ({ key }: Entity): readonly string[] => key ?? relation.primaryKey ?? ['id'];
  if (isReplaced(keyOf(old), keyOf(next)))
    return 'would get other ids, without the totals that are kept by id';
  if (old.tenantColumn && next.tenantColumn && isReplaced([old.tenantColumn], [next.tenantColumn]))
    return 'would pass to other tenants with another `tenant_column`';
  const moved = old.draws
    .flatMap(({ field, reference }) => [field, reference])
    .find((name) =>
      isReplaced(old.fields.get(name)?.columns, next.fields.get(laterName(conversion, name) ?? '')?.columns),
    );
  return moved && `with another column for ${quoted(moved)}, what they have drawn would no longer count`;
}
