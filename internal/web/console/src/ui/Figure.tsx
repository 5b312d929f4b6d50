/** The head of a card among .figures. */
export function Figure({ name, value, note }: { name: string; value: string; note: string }) {
  return (
    <header>
      <h2 class="caption">{name}</h2>
      <strong>{value}</strong> <span class="muted">{note}</span>
    </header>
  );
}
