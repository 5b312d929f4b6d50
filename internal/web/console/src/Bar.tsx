import { forbidden, unauthorized } from "./api/http";
import { href } from "./router";
import { switchTheme, useDark } from "./theme";
import { Button, IconButton } from "./ui/Button";
import { Icon, type IconName } from "./ui/Icon";
import type { Polled } from "./usePoll";

interface Props {
  page: string;
  clustered: boolean;
  /** Any request that is made again and again. */
  connection: Polled<unknown>;
}

/** The top of every page. */
export function Bar({ page, clustered, connection: { error, status } }: Props) {
  const dark = useDark();
  const link = (to: string, icon: IconName, label: string) => (
    <a href={href(to)} aria-current={page === to ? "page" : undefined}>
      <Icon name={icon} />
      {label}
    </a>
  );
  return (
    <header class="bar">
      <a class="brand" href={href("query")} tabIndex={-1}>
        <img src="console/icon.svg" alt="" width={20} height={20} />
        <span>Gamay</span>
      </a>
      <nav aria-label="Pages">
        {link("query", "terminal", "Query")}
        {link("tables", "table", "Tables")}
        {link("new", "plus", "New table")}
        {clustered && link("cluster", "cluster", "Cluster")}
      </nav>
      <p class="offline" role="status">
        {error && (
          <>
            <Icon name={status === unauthorized || status === forbidden ? "lock" : "warning"} />
            <span title={error}>{status === unauthorized ? "You are not signed in." : error}</span>
          </>
        )}
        {status === unauthorized && (
          <Button small onClick={() => location.reload()}>
            Sign in
          </Button>
        )}
      </p>
      <IconButton id="theme" icon={dark ? "sun" : "moon"} label={`Switch to ${dark ? "light" : "dark"}`} onClick={switchTheme} />
    </header>
  );
}
