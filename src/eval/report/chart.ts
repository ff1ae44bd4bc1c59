const [WIDTH, HEIGHT] = [760, 440];
const [LEFT, RIGHT, TOP, BOTTOM] = [56, 560, 48, 340];
const LABEL_HEIGHT = 16;

export interface Curve {
  readonly label: string;
  readonly colour: string;
  readonly isDashed: boolean;
  readonly points: readonly { readonly x: number; readonly y: number; readonly interval?: readonly [number, number] }[];
}

export interface Chart {
  readonly title: string;
  readonly axis: string;
  /** Maps x to a position, up to a shift and a stretch. */
  readonly scale: (x: number) => number;
  readonly tick: (x: number) => string;
  readonly lines: readonly Curve[];
  readonly notes: readonly string[];
}

const px = (value: number): string => value.toFixed(1);
const yOf = (share: number): number => BOTTOM - share * (BOTTOM - TOP);

function text(x: number, y: number, words: string, attributes = ""): string {
  return `<text x="${px(x)}" y="${px(y)}" ${attributes}>${words.replace(/[<>&]/g, (c) => `&#${c.charCodeAt(0)};`)}</text>`;
}

/** Each label beside the end of its line, pushed down until it is clear of the one above. */
function labels(lines: readonly Curve[]): string[] {
  const end = ({ points }: Curve) => yOf(points[points.length - 1].y);
  let y = Number.NEGATIVE_INFINITY;
  return lines
    .toSorted((a, b) => end(a) - end(b))
    .map((line) => {
      y = Math.max(end(line), y + LABEL_HEIGHT);
      const leader = `<path d="M${RIGHT + 4} ${px(end(line))}L${RIGHT + 28} ${px(y)}" stroke="${line.colour}" stroke-width="0.7"/>`;
      return leader + text(RIGHT + 32, y + 4, line.label, `fill="${line.colour}"`);
    });
}

/** A line chart of shares from 0 to 1, as a standalone SVG file. */
export function svgOf({ title, axis, scale, tick, lines, notes }: Chart): string {
  const xs = [...new Set(lines.flatMap(({ points }) => points.map(({ x }) => x)))];
  const [least, most] = [scale(Math.min(...xs)), scale(Math.max(...xs))];
  const xOf = (x: number) => LEFT + ((scale(x) - least) / (most - least || 1)) * (RIGHT - LEFT);
  const draw = ({ colour, isDashed, points }: Curve) => {
    const at = (x: number, y: number) => `${px(xOf(x))},${px(yOf(y))}`;
    const edge = (side: 0 | 1) => points.map(({ x, y, interval }) => at(x, interval?.[side] ?? y));
    return [
      `<polygon points="${[...edge(0), ...edge(1).reverse()].join(" ")}" fill="${colour}" opacity="0.08"/>`,
      `<polyline points="${points.map(({ x, y }) => at(x, y)).join(" ")}" fill="none" stroke="${colour}" stroke-width="2"${isDashed ? ' stroke-dasharray="6 4"' : ""}/>`,
    ];
  };
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" width="${WIDTH}" role="img" font-family="system-ui, sans-serif" font-size="13" fill="#333">`,
    `<rect width="${WIDTH}" height="${HEIGHT}" fill="#fff"/>`,
    text(LEFT, 26, title, 'font-size="16" font-weight="600"'),
    ...[0, 0.25, 0.5, 0.75, 1].flatMap((share) => [
      `<path d="M${LEFT} ${px(yOf(share))}H${RIGHT}" stroke="#ddd"/>`,
      text(LEFT - 8, yOf(share) + 4, share.toFixed(2), 'text-anchor="end"'),
    ]),
    ...xs.map((x) => text(xOf(x), BOTTOM + 18, tick(x), 'text-anchor="middle"')),
    text((LEFT + RIGHT) / 2, BOTTOM + 38, axis, 'text-anchor="middle"'),
    ...lines.flatMap(draw),
    ...labels(lines),
    ...notes.map((note, row) => text(LEFT, BOTTOM + 60 + row * 15, note, 'font-size="11" fill="#666"')),
    "</svg>\n",
  ].join("\n");
}
