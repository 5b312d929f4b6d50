import { listViews } from "../api/views";
import { count, sentence, size } from "../format";
import { href } from "../router";
import { Problem } from "../ui/Problem";
import { usePoll } from "../usePoll";
import { delayOf, kindOf, ViewState } from "./ViewState";

/** The views whose names have some text. Without any it takes no room. */
export function ViewList({ wanted }: { wanted: string }) {
  const polled = usePoll(listViews, []);
  if (!polled.value) return <Problem of={polled} title="The views could not be listed" />;
  const views = polled.value.filter(({ name }) => name.toLowerCase().includes(wanted));
  if (views.length === 0) return null;
  return (
    <div class="card sheet">
      <table class="list table-list view-list">
        <thead>
          <tr>
            <th>View</th>
            <th>State</th>
            <th class="number">Rows</th>
            <th class="number size">Size</th>
            <th class="number">Behind</th>
          </tr>
        </thead>
        <tbody>
          {views.map((view) => (
            <tr key={view.name}>
              <th scope="row">
                <a href={href("views", view.name)}>{view.name}</a>
                <p class="muted">{kindOf(view)}</p>
              </th>
              <td>
                <ViewState view={view} stale={!!polled.error} />
                {view.materialized && view.error && <p class="trouble">{sentence(view.error)}</p>}
              </td>
              <td class="number rows">{view.materialized ? count(view.rows) : "–"}</td>
              <td class="number size">{view.materialized ? size(view.bytes) : "–"}</td>
              <td class="number">{view.materialized ? delayOf(view) : "–"}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
