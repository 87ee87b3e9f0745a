import { join } from "node:path";
import { ask } from "../../../src/subjects/panes/herdr/wire.ts";
import { COLIBRI } from "../../support/colibri.ts";
import { onCleanup, scratch } from "../../support/scratch.ts";
import { until } from "../../support/until.ts";

const PROGRAM = process.env.HERDR_PROGRAM;
if (!PROGRAM) throw new Error("Set HERDR_PROGRAM to the path of herdr.");

const CONFIG = `onboarding = false
[terminal]
default_shell = "/bin/sh"
[update]
version_check = false
manifest_check = false
`;

/** The real herdr, headless, with a home of its own and its socket where this daemon looks for it. */
export class Herdr {
  constructor(colibri) {
    const HOME = scratch({ "config.toml": CONFIG });
    this.path = colibri.env.HERDR_SOCKET_PATH ?? `${colibri.env.HOME}/.config/herdr/herdr.sock`;
    this.env = {
      ...{ HOME, PATH: `${join(COLIBRI, "..")}:/usr/bin:/bin`, LANG: "C.UTF-8", COLIBRI_HOME: colibri.home },
      ...{ HERDR_CONFIG_PATH: join(HOME, "config.toml"), HERDR_SOCKET_PATH: this.path },
    };
    onCleanup(() => this.stop());
  }

  async start() {
    this.server = Bun.spawn([PROGRAM, "server"], {
      env: this.env,
      cwd: this.env.HOME,
      stdio: ["ignore", "ignore", "ignore"],
    });
    await until(() => this.ask("session.snapshot").catch(() => undefined), "herdr to answer");
    return this;
  }

  async stop() {
    this.server?.kill();
    await this.server?.exited;
  }

  ask(method, params = {}) {
    return ask(this.path, method, params);
  }

  async snapshot() {
    return (await this.ask("session.snapshot")).snapshot;
  }

  /** Opens a pane with a shell, and types `line` into it. */
  async run(line, params = {}) {
    const pane = this.pane((await this.ask("workspace.create", params)).root_pane.pane_id);
    await pane.shows(/[$#]\s*$/);
    await pane.type(line);
    return pane;
  }

  pane(pane_id) {
    const screen = async () =>
      (await this.ask("pane.read", { pane_id, source: "recent_unwrapped", lines: 200 })).read.text;
    const explained = (waiting) =>
      waiting.catch(async (error) => {
        throw new Error(`${error.message}. The pane shows:\n${await screen()}`);
      });
    const has = (text, wanted) => (wanted instanceof RegExp ? wanted.test(text) : text.includes(wanted));
    const get = async () => (await this.ask("pane.get", { pane_id })).pane;
    return {
      id: pane_id,
      screen,
      shows: (wanted) => explained(until(async () => has(await screen(), wanted), String(wanted))),
      is: (fields) => explained(until(async () => Bun.deepMatch(fields, await get()), JSON.stringify(fields))),
      hasNoAgent: () => explained(until(async () => !(await get()).agent, "the agent to be gone")),
      paste: (text) => this.ask("pane.send_input", { pane_id, text }),
      press: (...keys) => this.ask("pane.send_keys", { pane_id, keys }),
      type: (text) => this.ask("pane.send_input", { pane_id, text, keys: ["enter"] }),
    };
  }
}
