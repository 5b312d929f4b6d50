import { Empty } from "../ui/Empty";
import { commandKey } from "./Toolbar";

const keys: [keys: string[], action: string][] = [
  [[commandKey, "Enter"], "Run the statement at the cursor, or the selection"],
  [[commandKey, "Shift", "Enter"], "Show its plan, with timings"],
  [["Ctrl", "Space"], "Complete a table, column or function"],
  [["Esc"], "Cancel"],
];

/** What fills the page before the first query. */
export function Welcome() {
  return (
    <Empty icon="terminal" title="Write a query, or pick a table to see its first rows">
      <dl class="keys">
        {keys.map(([pressed, action]) => (
          <>
            <dt>
              {pressed.map((key) => (
                <kbd>{key}</kbd>
              ))}
            </dt>
            <dd>{action}</dd>
          </>
        ))}
      </dl>
    </Empty>
  );
}
