const paths = {
  back: "M13 8H3M7 4L3 8l4 4",
  bars: "M3.5 13.5V8M8 13.5v-11M12.5 13.5V5.5",
  braces: "M5.5 2.5C3.5 2.5 4.6 8 2.5 8c2.1 0 1 5.5 3 5.5M10.5 2.5c2 0 .9 5.5 3 5.5-2.1 0-1 5.5-3 5.5",
  chart: "M2 11.5l3.7-4.5 3.3 2.8L14 4",
  check: "M3 8.5l3.2 3.2L13 4.5",
  chevron: "M6 4l4 4-4 4",
  clock: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM8 4.8V8l2.2 1.5",
  close: "M4 4l8 8M12 4l-8 8",
  cluster: "M2.5 2.5h11V7h-11zM2.5 9h11v4.5h-11zM5 4.7v.1M5 11.2v.1",
  copy: "M6 6h7.5v7.5H6zM10 3.8V2.5H2.5V10h1.3",
  download: "M8 2.5v8M4.8 7.5L8 10.7l3.2-3.2M3 13.5h10",
  info: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM8 7.5V11M8 5.2v.1",
  key: "M7.3 8.7a2.8 2.8 0 1 1-4 4 2.8 2.8 0 0 1 4-4zM7.3 8.7L13 3M11 5l2 2",
  link: "M6.5 9.5l3-3M7.3 4.4l1.1-1.1a3 3 0 0 1 4.3 4.3l-1.1 1.1M8.7 11.6l-1.1 1.1a3 3 0 0 1-4.3-4.3l1.1-1.1",
  lock: "M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5",
  moon: "M13.5 9.5A5.8 5.8 0 1 1 6.5 2.5a4.8 4.8 0 0 0 7 7z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  plan: "M2.5 3.5h6M4.5 3.5v9h2.5M4.5 8H7M9.5 8h4M9.5 12.5h4",
  play: "M4.5 3l8 5-8 5z",
  plus: "M8 3v10M3 8h10",
  refresh: "M13.3 9.5A5.5 5.5 0 1 1 12.8 5.3M13.3 2.3v3.3H10",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.3 10.3l3.2 3.2",
  sidebar: "M2 3h12v10H2zM6 3v10",
  stop: "M4 4h8v8H4z",
  stream: "M2 4.5c4-3 8 3 12 0M2 8c4-3 8 3 12 0M2 11.5c4-3 8 3 12 0",
  sun: "M8 5.3a2.7 2.7 0 1 0 0 5.4 2.7 2.7 0 0 0 0-5.4zM8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
  table: "M2 3h12v10H2zM2 6.5h12M6.5 6.5V13",
  terminal: "M3 4l4 4-4 4M8.5 12H13",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
  view: "M1.5 8C4.5 2.7 11.5 2.7 14.5 8c-3 5.3-10 5.3-13 0zM8 6.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3z",
  warning: "M8 2.5l6 10.5H2zM8 6.7v2.6M8 11.2v.1",
};

export type IconName = keyof typeof paths;

/** An icon without a label is decoration. */
export function Icon({ name, label }: { name: IconName; label?: string }) {
  return (
    <svg class="icon" data-icon={name} viewBox="0 0 16 16" role="img" aria-hidden={!label}>
      {label && <title>{label}</title>}
      <path d={paths[name]} />
    </svg>
  );
}
