// CSV as spreadsheets read and write it.

// Quoted, and with a leading apostrophe where a spreadsheet would see a formula.
function cell(text) {
  const inert = /^[=+\-@]/.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

export const csvText = (rows) => rows.map((row) => `${row.map(cell).join(",")}\n`).join("");

// Rows of trimmed cells, less the empty rows. The separator is the first one in the text.
export function csvRows(text) {
  const separator = text.match(/[,;\t]/)?.[0] ?? ",", rows = [[]];
  const cells = new RegExp(`(?: *"((?:[^"]|"")*)" *|([^${separator}\\r\\n]*))(${separator}|\\r\\n?|\\n|$)`, "g");
  for (const [, quoted, bare, end] of text.replace(/^sep=.\s+/i, "").matchAll(cells)) {
    rows.at(-1).push((quoted?.replaceAll('""', '"') ?? bare).trim().replace(/^'(?=[=+\-@])/, ""));
    if (end !== separator) rows.push([]);
  }
  return rows.filter((row) => row.some(Boolean));
}
