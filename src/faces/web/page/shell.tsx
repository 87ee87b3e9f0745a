import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { HERDR_PREFIX } from "../../../ground/protocol/herdr.ts";
import { plain } from "../../../ground/protocol/plain-text.ts";
import { attentionOf, nextAfter } from "../../dashboard/attention.ts";
import { looseHoldUps } from "../../dashboard/hold-ups.ts";
import { approvalsQuery, lastRepoQuery, panesQuery, statusQuery } from "../../dashboard/queries.ts";
import { agentNames, planAction, submitAction } from "../../dashboard/submitting.ts";
import { tightestBudget } from "../../dashboard/wording.ts";
import { Buttons } from "./acting.tsx";
import { useAddress, useScrollMemory } from "./address.ts";
import { OverviewContext, useFeed, useRedraw, useSession, useShortcuts } from "./hooks.ts";
import { PAGES } from "./pages.ts";
import { Badge, Budget, Empty, Text, taskHref } from "./parts.tsx";
import { signOut } from "./sign-in.ts";
import { HerdrView } from "./views/herdr.tsx";
import { TaskView } from "./views/task.tsx";

function Menu({ path, counts }: { path: string; counts: Record<string, number | undefined> }) {
  const menu = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const current = menu.current?.querySelector<HTMLElement>("[aria-current]");
    if (current) menu.current?.scrollTo({ left: current.offsetLeft - (innerWidth - current.offsetWidth) / 2 });
  }, [path]);
  return (
    <nav ref={menu} aria-label="Pages">
      {PAGES.map((page) => (
        <a key={page.path} href={`#/${page.path}`} aria-current={page.path === path ? "page" : undefined}>
          <svg viewBox="0 0 24 24" aria-hidden="true">
            <path d={page.icon} />
          </svg>
          <span>{page.name}</span>
          {!!counts[page.path] && <span class={`count ${page.path}`}>{counts[page.path]}</span>}
        </a>
      ))}
    </nav>
  );
}

/** The menu, the attention bar, and the view that the address names. */
export function Shell() {
  const { dashboard, scopes, begin } = useSession();
  const [path = "", id = "", part] = useAddress().parts;
  const status = useFeed(statusQuery).value;
  const panes = useFeed(panesQuery).value;
  const approvals = useFeed(approvalsQuery).value;
  const overview = useMemo(() => ({ status, panes, approvals }), [status, panes, approvals]);
  const main = useRef<HTMLElement>(null);
  const redraw = useRedraw();
  useEffect(() => dashboard.listen((event) => event ?? redraw()), [dashboard, redraw]);

  const attention = attentionOf(panes, approvals, status);
  const page = PAGES.find((one) => one.path === path);
  const title = `${attention.count ? `(${attention.count}) ` : ""}${page?.name ?? "Task"} · Colibri`;
  useEffect(() => {
    document.title = title;
  }, [title]);
  useScrollMemory(`${path}/${id}`);
  useLayoutEffect(() => main.current?.focus({ preventScroll: true }), [path, id]);

  const stops = [
    ...new Set(attention.holdUps.map(({ list = "agents" }) => `#/${list}`)),
    ...attention.panes.map((pane) => taskHref(pane.id)),
    ...(attention.approvals[0] ? ["#/approvals"] : []),
  ];
  const stop = (step: number): string | undefined =>
    nextAfter(stops, stops.indexOf(id ? taskHref(id) : `#/${path}`), step);
  const go = (href?: string): void => void (href && location.assign(href));
  const lastRepo = useFeed(lastRepoQuery).value;
  const submit = submitAction(agentNames(status), lastRepo);
  useShortcuts({
    ...Object.fromEntries(PAGES.map((one, index) => [index + 1, () => go(`#/${one.path}`)])),
    n: () => go(stop(1)),
    N: () => go(stop(-1)),
    c: () => scopes.includes("write") && begin(submit),
    C: () => scopes.includes("write") && begin(planAction(lastRepo)),
    "/": () => main.current?.querySelector<HTMLElement>("[type=search]")?.focus(),
  });

  const budget = status && tightestBudget(status);
  const counts = {
    agents: panes?.filter(({ live }) => live).length,
    approvals: approvals?.length,
    nodes: status?.gateway.nodes.pending,
    schedules: status?.brokenSchedules.length,
  };
  return (
    <OverviewContext.Provider value={overview}>
      <header class="sidebar">
        <a class="brand" href="#/">
          <img src="icon.svg" alt="" width="28" height="28" /> Colibri
        </a>
        {scopes.includes("write") ? <Buttons actions={[submit]} /> : <Badge text="Read-only" tone="warning" />}
        <Menu path={page?.path ?? (id.startsWith(HERDR_PREFIX) ? "agents" : "tasks")} counts={counts} />
        <div class="standing">
          {budget && <Budget budget={budget} />}
          <p>{status && `On ${plain(status.host.name)}`}</p>
        </div>
        <button type="button" class="link" onClick={signOut}>
          Sign out
        </button>
      </header>
      <div class="content">
        <div class="banners" role="status">
          {status && !dashboard.client ? (
            <p class="banner warning">
              The daemon is away, so this may be out of date. Reconnecting… If it has stopped, run: colibri start
            </p>
          ) : (
            attention.count > 0 && (
              <a class="banner bad" href={stop(1)}>
                <strong>{attention.summary}</strong> <span>Next →</span>
              </a>
            )
          )}
        </div>
        <main ref={main} tabIndex={-1}>
          {looseHoldUps(status).map(({ id, text, actions = [] }) => (
            <div key={id} class="notice hold-up warning">
              <Text text={text} />
              <Buttons actions={actions} />
            </div>
          ))}
          {page ? (
            <page.View />
          ) : id.startsWith(HERDR_PREFIX) ? (
            <HerdrView key={id} id={id} />
          ) : path === "task" ? (
            <TaskView key={id} id={id} part={part} />
          ) : (
            <Empty title="There is no such page">Choose one from the menu.</Empty>
          )}
        </main>
      </div>
    </OverviewContext.Provider>
  );
}
