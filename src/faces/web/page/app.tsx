import { useEffect, useMemo, useState } from "preact/hooks";
import { type Action, type ActionResult, identityOf, loaded, type Offered, perform } from "../../dashboard/action.ts";
import type { Dashboard } from "../../dashboard/dashboard.ts";
import type { Phrase } from "../../dashboard/wording.ts";
import { FormDialog } from "./acting.tsx";
import { PageContext, type PageScope } from "./hooks.ts";
import { Notice } from "./parts.tsx";
import { Shell } from "./shell.tsx";

const MESSAGE_MS = 6000;

/** The page, with the form of the action in hand and what came of the last one. */
export function App({ dashboard, scopes }: { dashboard: Dashboard; scopes: string[] }) {
  const [asking, setAsking] = useState<{ action: Action; ended(outcome?: ActionResult): void }>();
  const [message, setMessage] = useState<Phrase>();
  const session = useMemo((): PageScope => {
    const underWay = new Set<string>();
    const carryOut = async (offered: Offered): Promise<ActionResult | undefined> => {
      const action = "load" in offered ? await loaded(offered, dashboard) : offered;
      if ("text" in action) return action;
      if (!action.form) return perform(action, dashboard);
      return new Promise((ended) =>
        setAsking((open) => {
          // A form that took a while to load does not replace one that is being filled in.
          if (open) ended(undefined);
          return open ?? { action, ended };
        }),
      );
    };
    const begin: PageScope["begin"] = async (action) => {
      const identity = identityOf(action);
      if (underWay.has(identity)) return undefined;
      underWay.add(identity);
      const outcome = await carryOut(action);
      underWay.delete(identity);
      if (outcome?.next) return begin(outcome.next);
      if (outcome) setMessage({ ...outcome });
      void outcome?.later?.then(setMessage);
      return outcome;
    };
    return { dashboard, scopes, begin };
  }, [dashboard, scopes]);
  useEffect(() => {
    const timer = message && setTimeout(() => setMessage(undefined), MESSAGE_MS + 30 * message.text.length);
    return () => clearTimeout(timer);
  }, [message]);
  return (
    <PageContext.Provider value={session}>
      <Shell />
      {asking && <FormDialog key={identityOf(asking.action)} {...asking} closed={() => setAsking(undefined)} />}
      <div class="toast" role="status">
        {message && <Notice {...message} />}
      </div>
    </PageContext.Provider>
  );
}
