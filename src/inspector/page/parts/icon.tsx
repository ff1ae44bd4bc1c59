/** Strokes on a grid of 16. Each kind and each status has its own shape, so none depends on colour. */
const PATHS = {
  observation: "M1.5 8Q8 0 14.5 8Q8 16 1.5 8ZM8 6.5a1.5 1.5 0 1 0 0 3a1.5 1.5 0 0 0 0-3",
  instruction: "M3.5 14V2.5h9.5l-2.2 3.3L13 9H3.5",
  assumption: "M2.5 6.2q2.7-3 5.5 0t5.5 0M2.5 10.8q2.7-3 5.5 0t5.5 0",
  decision: "M8 1.8 14.2 8 8 14.2 1.8 8Z",
  artifact: "M3.5 2h6l3 3v9h-9ZM9 2v3.5h3.5",
  effect: "M9 1.5 3.2 9h4.3L7 14.5 12.8 7H8.5Z",
  criterion: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 5.7a2.3 2.3 0 1 0 0 4.6a2.3 2.3 0 0 0 0-4.6",
  question: "M2 3h12v8H7.5L4.5 14v-3H2Z",
  handoff: "M1.5 8H10M7 5l3 3-3 3M10.5 2.5H14v11h-3.5",
  valid: "M3 8.5 6.5 12 13 4.5",
  reopened: "M3 2.5V6h3.5M3.2 6A5.2 5.2 0 1 1 3 9.5",
  uncertain: "M5 5.5a3 3 0 1 1 4.3 2.7Q8 8.9 8 10.3M8 13.3v.1",
  disputed: "M2.5 6h11M2.5 10h11M11 2.5l-6 11",
  unverified: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 5v3l2 1.5",
  retracted: "M4 4l8 8M12 4l-8 8",
  superseded: "M3.5 4l4 4-4 4M8.5 4l4 4-4 4",
  gone: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M3.8 12.2l8.4-8.4",
  warning: "M8 2.2 14.3 13.5H1.7ZM8 6.5v3M8 11.5v.1",
  unmet: "M8 2.5a5.5 5.5 0 1 0 0 11a5.5 5.5 0 0 0 0-11",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M10.5 10.5 14 14",
  inbox: "M2 9l2-6h8l2 6v4H2ZM2 9h3.5l1 1.5h3l1-1.5H14",
  theme: "M13.5 9.5A5.8 5.8 0 1 1 6.5 2.5a5 5 0 0 0 7 7",
  link: "M6.5 9.5l3-3M7.5 4.2l1-1a3 3 0 0 1 4.3 4.3l-1 1M8.5 11.8l-1 1a3 3 0 0 1-4.3-4.3l1-1",
  back: "M10 3.5 5.5 8l4.5 4.5",
  forward: "M6 3.5 10.5 8 6 12.5",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  logo: "M2 13.5h5v-4H2ZM9 13.5h5v-4H9ZM5.5 6.5h5v-4h-5Z",
} as const;

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function IconButton(props: { icon: IconName; label: string; disabled?: boolean; onClick(): void }) {
  const { icon, label, ...rest } = props;
  return (
    <button type="button" class="icon-button" aria-label={label} title={label} {...rest}>
      <Icon name={icon} />
    </button>
  );
}
