import { join } from "node:path";
import { Turns } from "../../../ground/host/turns.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { CanvasAction, Press } from "../../../ground/protocol/methods/nodes.ts";
import type { CommandParams } from "../../../ground/protocol/node-commands.ts";
import { hasDisplay } from "../permissions.ts";
import { Browser, findBrowser } from "./browser.ts";

const USUAL_SIZE = { width: 1024, height: 768 };
const ACTION_BINDING = "colibriAction";

/** The two renderers define the same elements, so a page holds one of them. */
const RENDERERS = {
  "v0.8": () => import("./page/v0-8.ts?page"),
  "v0.9": () => import("./page/v0-9.ts?page"),
};
type Version = keyof typeof RENDERERS;

interface View {
  browser: Browser;
  windowed: boolean;
  send<Reply>(method: string, params?: object): Promise<Reply>;
  /** Set while the page renders A2UI. `drawnBy` gives, for each surface, the last order that drew on it. */
  showing?: { version: Version; drawnBy: Map<unknown, string> };
}

interface Evaluated {
  result: { value?: unknown; description?: string };
  exceptionDetails?: { text: string; exception?: { description?: string; value?: unknown } };
}

/** One page in a real browser: in a window where there is a display, and headless otherwise. It starts on first use. */
export class Canvas {
  private browser?: Browser;
  private view?: View;
  private readonly turns = new Turns();
  private readonly configured?: string[];
  private readonly profile: string;
  private readonly onPress: (press: Press) => void;

  constructor(browser: string[] | undefined, directory: string, onPress: (press: Press) => void) {
    this.configured = browser;
    this.profile = join(directory, "browser");
    this.onPress = onPress;
  }

  /** Runs commands one at a time. A page that hangs would block all that follow, so a deadline ends the browser. */
  inTurn(deadline: AbortSignal, command: () => Promise<object>): Promise<object> {
    const end = (): void => void this.browser?.close();
    return this.turns.take(() => {
      deadline.throwIfAborted();
      deadline.addEventListener("abort", end);
      return command().finally(() => deadline.removeEventListener("abort", end));
    });
  }

  async present({ url, placement }: CommandParams<"canvas.present">): Promise<object> {
    const { send, windowed } = await this.open();
    if (placement && windowed) {
      const { x: left, y: top, width, height } = placement;
      const { windowId } = await send<{ windowId: number }>("Browser.getWindowForTarget");
      await send("Browser.setWindowBounds", { windowId, bounds: { left, top, width, height } });
    } else if (placement) {
      await resize(send, placement);
    }
    if (url) await this.navigate(url);
    await send("Page.bringToFront");
    return { windowed };
  }

  /** Ends the browser, and with it everything that its pages stored. */
  async hide(): Promise<object> {
    await this.browser?.close();
    return {};
  }

  async navigate(url: string): Promise<object> {
    const view = await this.open();
    view.showing = undefined;
    const loaded = view.browser.next("Page.loadEventFired");
    loaded.catch(() => {});
    const { errorText, loaderId } = await view.send<{ errorText?: string; loaderId?: string }>("Page.navigate", {
      url,
    });
    if (errorText) throw new ColibriError("NOT_FOUND", `The page did not load: ${errorText}`);
    // A move within the page loads nothing.
    if (loaderId) await loaded;
    return {};
  }

  async evaluate(expression: string): Promise<{ result: unknown }> {
    const asked = { expression, awaitPromise: true, returnByValue: true, userGesture: true };
    const { result, exceptionDetails } = await (await this.open()).send<Evaluated>("Runtime.evaluate", asked);
    if (!exceptionDetails) return { result: result.value ?? result.description ?? null };
    const { text, exception } = exceptionDetails;
    const cause = String(exception?.description ?? exception?.value ?? text);
    throw new ColibriError("INVALID_PARAMS", cause.replace(/\n {4}at .*/g, ""));
  }

  async snapshot({ format, maxWidth, quality }: CommandParams<"canvas.snapshot">): Promise<object> {
    const { send } = await this.open();
    const { result } = await this.evaluate("[scrollX, scrollY, innerWidth, innerHeight, devicePixelRatio]");
    const [x = 0, y = 0, width = 1, height = 1, ratio = 1] = result as number[];
    const clip = { x, y, width, height, scale: Math.min(1, maxWidth / (width * ratio)) };
    const { data } = await send<{ data: string }>("Page.captureScreenshot", {
      format,
      clip,
      quality: Math.round(quality * 100),
    });
    return { format, base64: data };
  }

  async push(messages: Record<string, unknown>[], order: string): Promise<object> {
    const [version, other] = new Set(
      messages.map(({ version = "v0.8" }) => String(version).replace(/^(v0\.9)\.\d+$/, "$1")),
    );
    if (other || (version !== "v0.8" && version !== "v0.9")) {
      throw new ColibriError("INVALID_PARAMS", 'Expected A2UI messages all of 0.8, or all with "version": "v0.9".');
    }
    const view = await this.open();
    if (view.showing?.version !== version) {
      await this.navigate("about:blank");
      await this.evaluate(`${(await RENDERERS[version]()).default.script};0`);
      view.showing = { version, drawnBy: new Map() };
    }
    for (const body of messages.flatMap(Object.values)) view.showing.drawnBy.set(body?.surfaceId, order);
    return {
      surfaces: (await this.evaluate(`colibriPush(JSON.parse(${JSON.stringify(JSON.stringify(messages))}))`)).result,
    };
  }

  private async open(): Promise<View> {
    if (this.view && !this.view.browser.ended) return this.view;
    await this.browser?.close();
    const windowed = await hasDisplay();
    const browser = new Browser(findBrowser(this.configured) ?? [], this.profile, windowed);
    this.browser = browser;
    const found = browser.next<{ targetInfo: { targetId: string } }>("Target.targetCreated");
    const discovering = browser.send("Target.setDiscoverTargets", { discover: true, filter: [{ type: "page" }] });
    const [{ targetInfo }] = await Promise.all([found, discovering]);
    const { targetId } = targetInfo;
    const { sessionId } = await browser.send<{ sessionId: string }>("Target.attachToTarget", {
      targetId,
      flatten: true,
    });
    const view: View = { browser, windowed, send: (method, params) => browser.send(method, params, sessionId) };
    for (const gone of ["Target.detachedFromTarget", "Inspector.targetCrashed"])
      browser.on(gone, () => void browser.close());
    browser.on("Page.frameNavigated", ({ frame }) => {
      if (!frame.parentId) view.showing = undefined;
    });
    browser.on("Page.javascriptDialogOpening", () => {
      if (!windowed) view.send("Page.handleJavaScriptDialog", { accept: false }).catch(() => {});
    });
    // Any page can call the binding, and only the renderer's is believed.
    const pressed = async (json: string): Promise<void> => {
      const action: CanvasAction = JSON.parse(json);
      const order = view.showing?.drawnBy.get(action.surfaceId);
      if (order) this.onPress({ action, order });
    };
    browser.on("Runtime.bindingCalled", ({ payload }) => pressed(payload).catch(() => {}));
    await Promise.all([
      browser.send("Browser.setDownloadBehavior", { behavior: "deny" }),
      view.send("Page.enable"),
      view.send("Runtime.enable"),
      view.send("Runtime.addBinding", { name: ACTION_BINDING }),
      windowed || resize(view.send, {}),
    ]);
    this.view = view;
    return view;
  }
}

function resize(send: View["send"], size: { width?: number; height?: number }): Promise<unknown> {
  const { width = USUAL_SIZE.width, height = USUAL_SIZE.height } = size;
  return send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: false });
}
