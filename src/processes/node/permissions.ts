import { accessSync, constants } from "node:fs";
import { entriesOf } from "../../ground/host/entries.ts";
import { run } from "../../ground/host/run.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Permissions } from "../../ground/protocol/methods/nodes.ts";

const PROBE_DEADLINE_MS = 1500;

/** Each of these reads the state without putting up a prompt. 3 is "authorized" in both enumerations. */
const MAC_PROBE = `
for (const name of ["CoreGraphics", "ApplicationServices", "AVFoundation", "Speech"]) ObjC.import(name);
ObjC.bindFunction("CGPreflightScreenCaptureAccess", ["bool", []]);
const holds = (probe) => { try { return Boolean(probe()); } catch (error) { return false; } };
JSON.stringify({
  screenRecording: holds(() => $.CGPreflightScreenCaptureAccess()),
  accessibility: holds(() => $.AXIsProcessTrusted()),
  microphone: holds(() => $.NSClassFromString("AVCaptureDevice").authorizationStatusForMediaType("soun") == 3),
  speechRecognition: holds(() => $.NSClassFromString("SFSpeechRecognizer").authorizationStatus == 3),
});`;

const NONE: Permissions = {
  screenRecording: false,
  accessibility: false,
  microphone: false,
  notifications: false,
  speechRecognition: false,
};

/** What a program printed, or undefined if it is missing or failed. */
async function ask(argv: string[]): Promise<string | undefined> {
  const ran = await run(argv, { timeoutMs: PROBE_DEADLINE_MS }).catch(() => undefined);
  return ran?.exitCode === 0 ? ran.stdout : undefined;
}

const inMacDesktop = async (): Promise<boolean> => (await ask(["launchctl", "managername"]))?.trim() === "Aqua";

export async function hasDisplay(): Promise<boolean> {
  return process.platform === "darwin" ? inMacDesktop() : Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
}

async function probeMac(): Promise<Permissions> {
  const [said, notifications] = await Promise.all([
    ask(["osascript", "-l", "JavaScript", "-e", MAC_PROBE]),
    inMacDesktop(),
  ]);
  return { ...NONE, ...JSON.parse(said ?? "{}"), notifications };
}

/** The services on the session's bus, with those that it would start when asked. */
async function desktopServices(): Promise<string> {
  // Without an address, `dbus-send` would start a bus of its own.
  if (!process.env.DBUS_SESSION_BUS_ADDRESS && !process.env.XDG_RUNTIME_DIR) return "";
  const list = (method: string): Promise<string | undefined> =>
    ask([
      "dbus-send",
      "--session",
      "--print-reply",
      "--dest=org.freedesktop.DBus",
      "/",
      `org.freedesktop.DBus.${method}`,
    ]);
  return (await Promise.all([list("ListNames"), list("ListActivatableNames")])).join();
}

function isReadable(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

async function probeUnix(): Promise<Permissions> {
  const services = await desktopServices();
  const screen = /^(?:unix)?:(\d+)/.exec(process.env.DISPLAY ?? "")?.[1];
  const [devices, pattern] = process.platform === "linux" ? ["/dev/snd", /^pcmC\d+D\d+c$/] : ["/dev", /^dsp\d*$/];
  return {
    ...NONE,
    // X11 lets any client read the screen. Wayland asks its user each time.
    screenRecording: screen !== undefined && !process.env.WAYLAND_DISPLAY && isReadable(`/tmp/.X11-unix/X${screen}`),
    accessibility: services.includes('"org.a11y.Bus"'),
    microphone: entriesOf(devices).some((name) => pattern.test(name) && isReadable(`${devices}/${name}`)),
    notifications: services.includes('"org.freedesktop.Notifications"') && Bun.which("notify-send") !== null,
  };
}

export const probePermissions = (): Promise<Permissions> => (process.platform === "darwin" ? probeMac() : probeUnix());

export async function requirePermission(name: "screenRecording" | "notifications"): Promise<void> {
  if ((await probePermissions())[name]) return;
  const needs = {
    screenRecording:
      process.platform === "darwin" ? "leave in System Settings, under Privacy & Security" : "an X11 display",
    notifications:
      process.platform === "darwin" ? "a desktop session" : "a desktop session, with notify-send and dbus-send",
  };
  throw new ColibriError("FORBIDDEN", `PERMISSION_MISSING: ${name}. The node needs ${needs[name]}.`);
}
