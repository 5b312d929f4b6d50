import { drag } from "../ui/drag";

const least = 72;
const step = 24;

/** The edge under the editor, which the pointer or the arrow keys move. */
export function Splitter({ height, onResize }: { height: number; onResize(height: number): void }) {
  const most = Math.max(least, innerHeight - 200);
  const resize = (wanted: number) => onResize(Math.round(Math.max(least, Math.min(wanted, most))));

  function onKeyDown({ key }: KeyboardEvent) {
    if (key === "ArrowUp" || key === "ArrowDown") resize(height + (key === "ArrowUp" ? -step : step));
  }

  return (
    <div
      class="splitter"
      role="separator"
      aria-label="Height of the editor"
      aria-valuenow={height}
      aria-valuemin={least}
      aria-valuemax={most}
      tabIndex={0}
      onPointerDown={(press) => drag(press, (_, down) => resize(height + down))}
      onKeyDown={onKeyDown}
    />
  );
}
