import { useEffect, useMemo, useState } from "preact/hooks";
import { type Action, perform } from "../../dashboard/action.ts";
import type { Dashboard } from "../../dashboard/dashboard.ts";
import type { Phrase } from "../../dashboard/wording.ts";
import { FormDialog } from "./acting.tsx";
import { PageContext, type PageScope } from "./hooks.ts";
import { Notice } from "./parts.tsx";
import { Shell } from "./shell.tsx";

const MESSAGE_MS = 6000;

/** The page, with the form of the action in hand and what came of the last one. */
export function App({ dashboard, scopes }: { dashboard: Dashboard; scopes: string[] }) {
  const [asking, setAsking] = useState<Action>();
  const [message, setMessage] = useState<Phrase>();
  const session = useMemo(
    (): PageScope => ({
      dashboard,
      scopes,
      begin(action) {
        if (action.form) setAsking(action);
        else void perform(action, dashboard).then(setMessage);
      },
    }),
    [dashboard, scopes],
  );
  useEffect(() => {
    const timer = message && setTimeout(() => setMessage(undefined), MESSAGE_MS + 30 * message.text.length);
    return () => clearTimeout(timer);
  }, [message]);
  const closed = (text?: string): void => {
    setAsking(undefined);
    if (text) setMessage({ text, tone: "good" });
  };
  return (
    <PageContext.Provider value={session}>
      <Shell />
      {asking && <FormDialog action={asking} closed={closed} />}
      <div class="toast" role="status">
        {message && <Notice {...message} />}
      </div>
    </PageContext.Provider>
  );
}
