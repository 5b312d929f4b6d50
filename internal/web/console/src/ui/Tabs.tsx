import { Icon, type IconName } from "./Icon";

export interface Tab<Id extends string> {
  id: Id;
  label: string;
  icon?: IconName;
  /** A figure beside the label. */
  note?: string | undefined;
}

interface Props<Id extends string> {
  label: string;
  tabs: readonly Tab<Id>[];
  current: Id;
  onPick(id: NoInfer<Id>): void;
}

/** A strip of tabs, with one stop for the Tab key and arrows within. The caller draws the role="tabpanel". */
export function Tabs<Id extends string>({ label, tabs, current, onPick }: Props<Id>) {
  function onKeyDown(event: KeyboardEvent, from: number) {
    const to = { ArrowLeft: from - 1, ArrowRight: (from + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    if (to === undefined || event.altKey) return;
    event.preventDefault();
    const buttons = (event.target as HTMLElement).parentElement!.querySelectorAll("button");
    Array.from(buttons).at(to)?.focus();
    onPick(tabs.at(to)!.id);
  }

  return (
    <div class="tabs" role="tablist" aria-label={label}>
      {tabs.map(({ id, label, icon, note }, i) => (
        <button
          key={id}
          type="button"
          role="tab"
          data-tab={id}
          aria-selected={id === current}
          tabIndex={id === current ? 0 : -1}
          onClick={() => onPick(id)}
          onKeyDown={(event) => onKeyDown(event, i)}
        >
          {icon && <Icon name={icon} />}
          {label}
          {note && <span class="note">{note}</span>}
        </button>
      ))}
    </div>
  );
}
