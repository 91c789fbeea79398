import type { ComponentChildren, JSX } from 'preact';

export interface Column<Row> {
  readonly header: string;
  readonly cell: (row: Row) => ComponentChildren;
  /** `end` is for figures and buttons. */
  readonly align?: 'end';
  /** Keeps the header for screen readers alone. */
  readonly hideHeader?: boolean;
  readonly width?: string;
}

interface TableProps<Row> {
  /** Unique on its page. */
  readonly label: string;
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
  readonly rowKey: (row: Row, index: number) => string | number;
  readonly rowClass?: (row: Row) => string | undefined;
  /** On a phone, rows stack as labelled values unless this says to scroll sideways. */
  readonly scrolls?: boolean;
}

export function Table<Row>({
  label,
  columns,
  rows,
  rowKey,
  rowClass,
  scrolls,
}: TableProps<Row>): JSX.Element {
  return (
    <div class="table-scroll" role="group" aria-label={label} tabIndex={0}>
      <table class={scrolls ? 'table' : 'table table-stacks'} aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ header, align, hideHeader, width }) => (
              <th key={header} scope="col" class={align && 'align-end'} style={{ width }}>
                <span class={hideHeader ? 'visually-hidden' : undefined}>{header}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={rowKey(row, index)} class={rowClass?.(row)}>
              {columns.map(({ header, cell, align, hideHeader }) => (
                <td key={header} class={align && 'align-end'} data-label={hideHeader ? '' : header}>
                  <div>{cell(row)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
