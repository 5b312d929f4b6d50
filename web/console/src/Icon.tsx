const paths = {
  chevron: "M6 4l4 4-4 4",
  close: "M4 4l8 8M12 4l-8 8",
  key: "M7.3 8.7a2.8 2.8 0 1 1-4 4 2.8 2.8 0 0 1 4-4zM7.3 8.7L13 3M11 5l2 2",
  theme: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zv12M10 2.6v10.8M12 3.8v8.4",
};

/** An icon without a label is decoration. */
export function Icon({ name, label }: { name: keyof typeof paths; label?: string }) {
  return (
    <svg class={`icon ${name}`} viewBox="0 0 16 16" role="img" aria-hidden={!label}>
      {label && <title>{label}</title>}
      <path d={paths[name]} />
    </svg>
  );
}
