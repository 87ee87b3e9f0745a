import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/parts.css";
import "./styles/views.css";
import "./styles/task.css";
import "./styles/diff.css";
import "./styles/desk.css";
import { render } from "preact";
import { messageOf } from "../../../ground/protocol/errors.ts";
import { Dashboard } from "../../dashboard/dashboard.ts";
import { App } from "./app.tsx";
import { guardClicks } from "./settling.ts";
import { isSignInLink, isSignOut, openSession } from "./sign-in.ts";

function SignedOut({ why }: { why: string }) {
  return (
    <main class="signed-out">
      <img src="icon.svg" alt="" width="48" height="48" />
      <h1>Sign in to Colibri</h1>
      <p>Run this where the daemon is, and open the link that it gives:</p>
      <pre>colibri web</pre>
      <p class="quiet">{why}</p>
    </main>
  );
}

async function start(): Promise<void> {
  const { open, scopes } = await openSession();
  const dashboard = new Dashboard(open);
  render(<App dashboard={dashboard} scopes={scopes} />, document.body);
  guardClicks();
  await dashboard.follow();
}

// A link that differs only in its fragment does not load the page again.
addEventListener("hashchange", () => isSignInLink() && location.reload());
window.addEventListener("storage", (event) => isSignOut(event) && location.reload());
start().catch((error) => render(<SignedOut why={messageOf(error)} />, document.body));
