import { plain, plainLines } from "../../../../ground/protocol/plain-text.ts";
import { paneActions } from "../../../dashboard/actions.ts";
import { screenQuery } from "../../../dashboard/queries.ts";
import { paneState } from "../../../dashboard/wording.ts";
import { Buttons } from "../acting.tsx";
import { useFeed, useOverview } from "../hooks.ts";
import { Badge, Page, Pending, Scroller } from "../parts.tsx";

/** What an agent in herdr has on its terminal. */
export function HerdrView({ id }: { id: string }) {
  const pane = useOverview().panes?.find((one) => one.id === id);
  const screen = useFeed(screenQuery(id));
  const about = pane && (
    <>
      <Badge {...paneState(pane)} /> {plain(pane.agent)}, in herdr
    </>
  );
  const tools = pane && (
    <>
      <button type="button" onClick={() => screen.refresh()}>
        Read again
      </button>
      <Buttons actions={paneActions(pane)} />
    </>
  );
  return (
    <Page title={pane?.title ?? id} about={about} tools={tools}>
      {screen.value === undefined || screen.problem ? (
        <Pending problem={screen.problem} />
      ) : (
        <Scroller label="Screen">
          <pre>{plainLines(screen.value)}</pre>
        </Scroller>
      )}
    </Page>
  );
}
