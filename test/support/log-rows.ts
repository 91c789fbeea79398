/** A statement that tampers with the log. `leaf` is SQL for the new text, in which `leaf` is the old one. */
export function rewriteLeafSql(leaf: string, where: string): string {
  return `UPDATE log_rows SET templates = NULL, text = (SELECT ${leaf} FROM log_entries WHERE position = log_rows.position)
    WHERE ${where}`;
}
