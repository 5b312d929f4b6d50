import { notFound } from "../api/http";
import { getView, type MaterializedView, type ViewServer } from "../api/views";
import { Columns } from "../configs/Columns";
import { count, counted, sentence, size } from "../format";
import { href, queryHref } from "../router";
import { firstRowsOf } from "../sql/names";
import { CopyButton } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { Figure } from "../ui/Figure";
import { Icon } from "../ui/Icon";
import { Notice } from "../ui/Notice";
import { Pending, Problem } from "../ui/Problem";
import { usePoll } from "../usePoll";
import { delayOf, kindOf, StateBadge, ViewState } from "./ViewState";

export function ViewPage({ name }: { name: string }) {
  const polled = usePoll((signal) => getView(name, signal), [], 1000);
  const view = polled.value;
  if (polled.status === notFound) {
    return (
      <Empty icon="search" title="There is no such view">
        <p>{polled.error}</p>
        <a href={href("tables")}>See all tables and views</a>
      </Empty>
    );
  }
  if (!view) {
    return (
      <div class="page">
        <Pending of={polled} />
      </div>
    );
  }
  return (
    <div class="page">
      <header class="row">
        <div class="table-title">
          <div class="row">
            <h1>{view.name}</h1>
            <ViewState view={view} stale={!!polled.error} />
          </div>
          <p class="muted">{kindOf(view)}</p>
        </div>
        <a class="button primary" href={queryHref(firstRowsOf(view.name))}>
          <Icon name="terminal" />
          Query
        </a>
      </header>
      <Problem of={polled} title="These figures are out of date" />
      {view.materialized && <Upkeep view={view} />}
      <div class="overview-lists">
        <section class="card sheet">
          <h2>Statement</h2>
          <div class="snippet">
            <div class="row">
              <pre class="spacer">{view.statement}</pre>
              <CopyButton small text={view.statement} />
            </div>
          </div>
        </section>
        <Columns table={name} />
      </div>
      {view.materialized && view.servers && <Servers servers={view.servers} />}
    </div>
  );
}

function Upkeep({ view }: { view: MaterializedView }) {
  const { state, error, progress, rows, bytes, changes, builds } = view;
  return (
    <>
      {error && (
        <Notice tone={state === "FAILED" ? "bad" : "warn"} title={state === "FAILED" ? "The view is not being kept up to date" : undefined}>
          <p class="cause">{sentence(error)}</p>
        </Notice>
      )}
      {state === "BUILDING" && (
        <Notice icon="refresh" title="Building">
          <div class="job">
            <p>{Math.floor(100 * progress)}% is done.</p>
            <progress aria-label="Build" value={progress} />
          </div>
        </Notice>
      )}
      <div class="figures">
        <section class="card" data-figure="rows">
          <Figure name="Rows" value={count(rows)} note={`in ${size(bytes)}`} />
        </section>
        <section class="card">
          <Figure name="Behind" value={delayOf(view)} note="after its tables" />
        </section>
        <section class="card">
          <Figure name="Changes" value={count(changes)} note={`and ${counted(builds, "full build")}`} />
        </section>
      </div>
    </>
  );
}

function Servers({ servers }: { servers: ViewServer[] }) {
  return (
    <section class="card sheet view-servers">
      <h2>Servers</h2>
      <table class="list">
        <tbody>
          {servers.map(({ name, state, error }) => (
            <tr>
              <th scope="row">{name}</th>
              <td>
                <StateBadge state={state} />
                {error && <p class="trouble">{sentence(error)}</p>}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
