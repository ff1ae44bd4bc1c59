/** Prints objects as a Markdown table. The first one's keys are the headings. */
export function printTable(rows) {
  const headings = Object.keys(rows[0]);
  const line = (cells) => `| ${cells.join(" | ")} |`;
  const body = rows.map((row) => line(headings.map((heading) => row[heading] ?? "")));
  console.log(`${[line(headings), line(headings.map(() => "---")), ...body].join("\n")}\n`);
}

const rounded = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: value < 10 ? 2 : 3 });

export const count = (value) => value.toLocaleString("en-US");
export const ratio = (value) => `${rounded(value)}×`;
export const megabytes = (bytes) => `${rounded(bytes / 1e6)} MB`;

export function duration(ms) {
  if (ms < 0.1) return `${rounded(ms * 1000)} µs`;
  return ms < 1000 ? `${rounded(ms)} ms` : `${rounded(ms / 1000)} s`;
}
