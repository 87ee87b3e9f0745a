import type { ToolCallUpdate } from "@agentclientprotocol/sdk";

interface GateCall {
  tool: string;
  input: Record<string, unknown>;
}

const isText = (value: unknown): value is string => typeof value === "string";

/**
 * Words an agent's tool call in the gate's terms, as one call for each path. ACP fixes only its kind and locations. A
 * call that says too little goes as it is, and the gate does not allow what it cannot read.
 */
export function gateCallsOf({ kind, title, rawInput, locations, content }: ToolCallUpdate): GateCall[] {
  const raw: Record<string, unknown> = Object(rawInput);
  const paths = [
    ...[raw.path, raw.file_path, raw.filePath, raw.filepath],
    ...(locations ?? []).map(({ path }) => path),
    ...(content ?? []).map((part) => part.type === "diff" && part.path),
  ].filter(isText);
  const onEach = (tool: string, rest: object = {}): GateCall[] =>
    paths.length === 0
      ? [{ tool, input: {} }]
      : [...new Set(paths)].map((path) => ({ tool, input: { ...rest, path } }));
  switch (kind) {
    case "execute":
      return [{ tool: "bash", input: { command: raw.command ?? raw.cmd, cwd: raw.cwd ?? raw.workdir } }];
    case "read":
      return onEach("read");
    case "search":
      return onEach("grep");
    case "edit":
      if (isText(raw.content)) return onEach("write", { content: raw.content });
      return onEach("edit", { oldText: raw.old_string ?? raw.oldString, newText: raw.new_string ?? raw.newString });
    case "delete":
      return [{ tool: "bash", input: paths.length > 0 ? { argv: ["rm", "-r", "--", ...new Set(paths)] } : {} }];
    case "move":
      return onEach("edit");
    case "fetch":
      return [{ tool: "webfetch", input: { url: raw.url } }];
    case "think":
    case "switch_mode":
      return [{ tool: "update_plan", input: raw }];
    default:
      return [{ tool: title?.slice(0, 100) || "unnamed", input: raw }];
  }
}
