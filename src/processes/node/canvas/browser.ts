import { type ChildProcess, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdirSync } from "node:fs";
import type { Readable, Writable } from "node:stream";
import { removeTree } from "../../../ground/host/files.ts";
import { familyOf, signalAll } from "../../../ground/host/processes.ts";
import { clipStart } from "../../../ground/protocol/clip.ts";
import { inheritedEnv } from "../environment.ts";

const USUAL_NAMES = [
  ...["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge"],
  ...["Google Chrome", "Chromium", "Microsoft Edge"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`),
];

/** It is there to show pages, and should call no one on its own account. */
const QUIET = [
  "--no-first-run",
  "--no-default-browser-check",
  "--no-pings",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-breakpad",
  "--disable-extensions",
  "--disable-sync",
  "--password-store=basic",
  "--use-mock-keychain",
];

export function findBrowser(configured?: string[]): string[] | undefined {
  const found = (configured?.slice(0, 1) ?? USUAL_NAMES).map((name) => Bun.which(name)).find(Boolean);
  return found ? [found, ...(configured?.slice(1) ?? [])] : undefined;
}

interface Message {
  id?: number;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { message: string };
}

/**
 * A browser with a fresh profile, driven by the DevTools protocol. That runs over a pipe, since a port would let any
 * user of the machine drive it. `Bun.WebView` cannot open a window. Each protocol event is emitted under its own name.
 */
export class Browser extends EventEmitter {
  readonly exited: Promise<unknown>;
  ended?: Error;
  private lastId = 0;
  private readonly waiting = new Map<number, (reply: Message) => void>();
  private readonly child: ChildProcess;
  private readonly input: Writable;
  private readonly profile: string;

  constructor([program = "", ...flags]: string[], profile: string, windowed: boolean) {
    super();
    removeTree(profile);
    mkdirSync(profile, { recursive: true });
    this.profile = profile;
    const mode = windowed ? ["--app=data:text/html,<title>Colibri</title>"] : ["--headless", "about:blank"];
    // Chromium refuses to start its own sandbox as root.
    const asRoot = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
    const own = ["--remote-debugging-pipe", `--user-data-dir=${profile}`, ...QUIET, ...asRoot];
    this.child = spawn(program, [...own, ...flags, ...mode], {
      stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"],
      env: inheritedEnv(),
      detached: true,
    });
    const [, , errors, input, output] = this.child.stdio as [null, null, Readable, Writable, Readable];
    this.input = input.on("error", () => {});

    let lastWords = "";
    errors.setEncoding("utf8").on("data", (text: string) => {
      lastWords = clipStart(lastWords + text, 500);
    });
    let held = "";
    output.on("error", () => {});
    output.setEncoding("utf8").on("data", (text: string) => {
      const parts = text.split("\0");
      parts[0] = held + parts[0];
      held = parts.pop() ?? "";
      for (const part of parts) this.receive(JSON.parse(part));
    });
    this.exited = once(this.child, "exit")
      .catch(() => {})
      .then(() => {
        this.ended = new Error(`The browser ended. ${lastWords.trim()}`);
        for (const answer of this.waiting.values()) answer({ error: this.ended });
      });
  }

  send<Reply>(method: string, params: object = {}, sessionId?: string): Promise<Reply> {
    return new Promise((resolve, reject) => {
      if (this.ended) throw this.ended;
      const id = ++this.lastId;
      this.waiting.set(id, ({ result, error }) =>
        error ? reject(new Error(error.message)) : resolve(result as Reply),
      );
      this.input.write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
    });
  }

  /** Resolves with the next event of this name, and rejects if the browser ends first. */
  async next<Params>(event: string): Promise<Params> {
    const [params] = await Promise.race([once(this, event), this.exited.then(() => Promise.reject(this.ended))]);
    return params;
  }

  async close(): Promise<void> {
    if (this.child.pid && !this.ended) signalAll(familyOf(this.child.pid), "SIGKILL");
    await this.exited;
    removeTree(this.profile);
  }

  private receive(message: Message): void {
    if (message.method) this.emit(message.method, message.params);
    this.waiting.get(message.id ?? 0)?.(message);
    this.waiting.delete(message.id ?? 0);
  }
}
