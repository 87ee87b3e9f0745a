import { responseFor, type ScriptedReply, type ScriptedUsage } from "./wire-formats.ts";

/** What every call uses. */
export const SCRIPTED_USAGE: ScriptedUsage = { prompt_tokens: 1000, completion_tokens: 100 };

/** A tool that a request offers, in any of the three APIs. */
export interface OfferedTool {
  name: string;
  required: string[];
  fields: string[];
}

export interface ModelCall {
  /** The request as it was sent. */
  text: string;
  /** Empty for a harness's side calls, such as for a title. */
  tools: OfferedTool[];
}

export interface ScriptedModel extends Disposable {
  /** A provider's `base_url`, whichever its `api`. */
  url: string;
  calls(): number;
}

interface Schema {
  required?: string[];
  properties?: object;
}

interface ToolEntry {
  name?: string;
  parameters?: Schema;
  input_schema?: Schema;
  function?: ToolEntry;
}

function offered(entry: ToolEntry): OfferedTool {
  const { name = "", parameters, input_schema } = entry.function ?? entry;
  const { required = [], properties = {} } = parameters ?? input_schema ?? {};
  return { name, required, fields: Object.keys(properties) };
}

/** A call of whichever tool this harness runs shell text with, if it has one. */
export function shellCall(tools: OfferedTool[], command: string): ScriptedReply | undefined {
  const shell = tools.find(({ name }) => /^(bash|exec_command|(run_)?shell(_command)?)$/i.test(name));
  if (!shell) return undefined;
  const { name, required, fields } = shell;
  const input = {
    ...(required.includes("description") && { description: "Run it" }),
    // Codex would leave a slow command running, and go on.
    ...(fields.includes("yield_time_ms") && { yield_time_ms: 30_000 }),
    [fields.includes("cmd") ? "cmd" : "command"]: command,
  };
  return { tool: name, input };
}

/** A model on the loopback that says what `script` does, so that a real harness can work with no key and at no cost. */
export function scriptedModel(script: (call: ModelCall) => ScriptedReply | Promise<ScriptedReply>): ScriptedModel {
  let calls = 0;
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    error: ({ message }) => Response.json({ error: { message } }, { status: 400 }),
    async fetch(request) {
      const respond = responseFor(new URL(request.url).pathname);
      if (!respond) return new Response(null, { status: 404 });
      const text = await request.text();
      const body: { model: string; stream?: boolean; tools?: ToolEntry[] } = JSON.parse(text);
      const id = `call_${++calls}`;
      return respond(await script({ text, tools: (body.tools ?? []).map(offered) }), SCRIPTED_USAGE, id, body);
    },
  });
  return { url: `${server.url.origin}/v1`, calls: () => calls, [Symbol.dispose]: () => void server.stop(true) };
}
