import { scanForeign } from "../code/foreign.ts";
import { mayBeCode, scanCode } from "../code/scan.ts";
import type { PathAccess } from "../effects.ts";
import { isLoopback } from "../hosts.ts";
import type { ArgumentRole } from "../programs/program.ts";
import { SECRET, UNKNOWN } from "../text.ts";
import type { Call } from "./call.ts";

type Use = (call: Call, text: string) => void;

const access =
  (kind: PathAccess): Use =>
  (call, text) =>
    text === "-" || call.path(kind, text);

/** What follows from a program taking an argument in each role. */
export const ROLES: Record<ArgumentRole, Use> = {
  data() {},
  list: access("list"),
  write: access("write"),
  replace: access("replace"),
  delete: access("delete"),
  purge: access("purge"),
  read: (call, text) => call.texts.push(call.read(text)),
  search: (call, text) => call.texts.push(call.read(text, "search")),
  edit(call, text) {
    call.path("read", text);
    call.path("write", text);
  },
  chdir(call, text) {
    call.state = { ...call.state, cwd: call.resolve(text) ?? UNKNOWN };
  },
  script: (call, text) => call.script(text),
  code: scanCode,
  foreign: scanForeign,
  url(call, text) {
    if (/^file:/i.test(text)) return call.use("read", text.replace(/^file:(\/\/[^/]*)?/i, ""));
    const isFar = !isLoopback(call.shell.effects.reach(text, call.name)?.host ?? "");
    const sent = call.line + call.streams.input;
    // A value that is not known may have come from any file of secrets that the call has read, as with `source .env`.
    call.shell.release(isFar && sent.includes(UNKNOWN) ? SECRET : sent);
  },
  send: (call, text) => call.shell.release(call.read(text, "search")),
  form(call, text) {
    const file = /^(?:[\w-]*=?@|[\w-]+=<)([^;]+)/.exec(text)?.[1];
    if (file !== undefined) call.use("send", file.replace(/^~/, call.shell.effects.places.home));
  },
  mention(call, text) {
    mayBeCode(call, text);
    const path = text.length < 1024 ? /^(?:[\w-]*[=:@])?((?!\/\/)[^\s,:=]+)/.exec(text)?.[1] : undefined;
    if (path === undefined) return;
    if (path.includes("/") || !call.shell.effects.places.isInside(call.state.cwd)) call.path("list", path);
  },
};
