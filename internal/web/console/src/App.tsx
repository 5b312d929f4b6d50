import { useEffect } from "preact/hooks";
import { listRelations } from "./api/catalog";
import { getCluster } from "./api/cluster";
import { Bar } from "./Bar";
import { ClusterPage } from "./cluster/ClusterPage";
import { QueryPage } from "./query/QueryPage";
import { useQuery } from "./query/useQuery";
import { href, useRoute } from "./router";
import { TablesPage } from "./tables/TablesPage";
import { Empty } from "./ui/Empty";
import { usePoll } from "./usePoll";
import { ViewPage } from "./views/ViewPage";
import { NewTablePage } from "./wizard/NewTablePage";

const titles = new Map([
  ["query", "Query"],
  ["tables", "Tables"],
  ["views", "Tables"],
  ["new", "New table"],
  ["cluster", "Cluster"],
]);

export function App() {
  const { path, params } = useRoute();
  const [page = "query", ...rest] = path;
  const relations = usePoll(listRelations, [page]);
  const { value: cluster } = usePoll(getCluster, [relations.error], Infinity); // asked again when the server comes back
  const query = useQuery(); // held here, so that a result outlives a visit to another page

  const title = ((page === "tables" || page === "views") && rest[0]) || titles.get(page);
  useEffect(() => {
    document.title = title ? `${title} · Gamay` : "Gamay";
  }, [title]);

  return (
    <>
      <Bar page={page === "views" ? "tables" : page} clustered={cluster?.clustered ?? false} connection={relations} />
      <main>
        {page === "query" && <QueryPage query={query} relations={relations.value} params={params} />}
        {page === "tables" && <TablesPage path={rest} />}
        {page === "views" && (rest[0] ? <ViewPage key={rest[0]} name={rest[0]} /> : <TablesPage path={[]} />)}
        {page === "new" && <NewTablePage />}
        {page === "cluster" && <ClusterPage />}
        {!titles.has(page) && (
          <Empty icon="search" title="There is no such page">
            <a href={href("query")}>Go to Query</a>
          </Empty>
        )}
      </main>
    </>
  );
}
