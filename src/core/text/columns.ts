/** Rows as lines, with each column padded to its widest cell. */
export function formatColumns(rows: string[][], gap: string): string {
  const widths: number[] = [];
  for (const row of rows)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  const pad = (cell: string, column: number) => cell.padEnd(widths[column] ?? 0);
  return rows.map((row) => `${row.map(pad).join(gap).trimEnd()}\n`).join('');
}
