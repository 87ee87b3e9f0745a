import { type Command, InvalidArgumentError } from "commander";
import type { PairedNode, PairingRequest } from "../../../../ground/protocol/methods/nodes.ts";
import type { RunReply } from "../../../../ground/protocol/node-commands.ts";
import { plain, plainLines } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { EXIT } from "../../exit-codes.ts";
import { fields, table } from "../../layout.ts";
import { printJson, show, wantsJson, warn } from "../../output.ts";
import { json } from "../../parsers.ts";
import { invoke, withInvokeOptions } from "./invoking.ts";

const listed = (names: string[]): string => plain(names.join(", "));
const stateOf = ({ connected }: PairedNode): string => (connected ? "connected" : "away");
/** The canvas comes as a whole, so it is named once. */
const briefly = (commands: string[]): string =>
  listed([...new Set(commands.map((name) => name.replace(/^canvas\..*/, "canvas")))]);
const granted = ({ permissions }: PairedNode, wanted: boolean): string =>
  listed(Object.entries(permissions).flatMap(([name, has]) => (has === wanted ? name : [])));

function renderList({ nodes }: { nodes: PairedNode[] }): string {
  if (nodes.length === 0) return "No node is paired. On another machine, run: colibri node --url ADDRESS";
  const rows = nodes.map((node) => [
    ...[plain(node.name), stateOf(node), plain(node.platform), `${node.running}/${node.maxRunning}`],
    ...[briefly(node.commands), granted(node, true) || "none"],
  ]);
  return table(["NODE", "STATE", "PLATFORM", "RUNNING", "COMMANDS", "PERMISSIONS"], rows);
}

function renderNode({ node }: { node: PairedNode }): string {
  return fields([
    ["Node", `${plain(node.name)} (${node.id})`],
    ["State", stateOf(node) + (node.address ? ` from ${node.address}` : "")],
    ["Platform", plain(`${node.platform} ${node.arch}, Colibri ${node.version}`)],
    ["Running", `${node.running} of ${node.maxRunning}`],
    ["Commands", listed(node.commands)],
    ["Unapproved", listed(node.unapproved)],
    ["Capabilities", listed(node.capabilities)],
    ["Permitted", granted(node, true)],
    ["Not permitted", granted(node, false)],
  ]);
}

function renderPending({ requests }: { requests: PairingRequest[] }): string {
  if (requests.length === 0) return "No node is waiting.";
  const rows = requests.map(({ code, name, platform, address = "", commands }) => [
    ...[code, plain(name), plain(platform), address, briefly(commands)],
  ]);
  return `${table(["CODE", "NAME", "PLATFORM", "FROM", "OFFERS"], rows)}\nApprove only a code that the node itself shows.`;
}

function variable(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError("Expected NAME=VALUE.");
  return { ...earlier, [name]: value };
}

async function run(argv: string[], options: Record<string, unknown>, command: Command): Promise<void> {
  const { cwd, env, needsScreenRecording } = options;
  const ran = await invoke<RunReply>(command, "system.run", { command: argv, cwd, env, needsScreenRecording });
  process.exitCode = ran.timedOut ? EXIT.timeout : ran.success ? EXIT.ok : EXIT.failed;
  if (wantsJson(command)) return printJson(ran);
  await Bun.stdout.write(plainLines(ran.stdout));
  await Bun.stderr.write(plainLines(ran.stderr));
  if (ran.truncated) await warn("The output was cut short.");
  if (!ran.success) await warn(ran.timedOut ? "It ran out of time." : `It exited with code ${ran.exitCode}.`);
}

export function nodes(command: Command): void {
  const verb = (usage: string, summary: string, example: string, isDefault = false): Command =>
    command
      .command(usage, { isDefault })
      .description(summary)
      .addHelpText("after", examples(`nodes ${example}`));
  command.addHelpText("after", examples("nodes pending", "nodes approve 3f9c-0b1d-77aa-e402", "nodes list"));

  verb("list", "List the paired nodes", "list", true).action(async () =>
    show(command, await call(command, "node.list"), renderList),
  );
  verb("describe <node>", "Show a node's commands, capabilities and permissions", "describe laptop").action(
    async (node: string) => show(command, await call(command, "node.describe", { node }), renderNode),
  );
  verb("pending", "List the nodes that wait for approval", "pending").action(async () =>
    show(command, await call(command, "node.pending"), renderPending),
  );
  verb("approve <code>", "Pair the node that shows this code", "approve 3f9c-0b1d-77aa-e402")
    .option("--name <name>", "call it this in place of its own name")
    .action(async (code: string, { name }: { name?: string }) => {
      const approved = await call(command, "node.approve", { code, name });
      show(command, approved, ({ node }) => `Approved ${plain(node.name)} for: ${briefly(node.commands)}.`);
    });
  verb("reject <code>", "Turn away the node that shows this code", "reject 3f9c-0b1d-77aa-e402").action(
    async (code: string) => show(command, await call(command, "node.reject", { code }), () => "Rejected."),
  );
  verb("revoke <node>", "Unpair a node, and close its connections", "revoke laptop").action(async (node: string) =>
    show(command, await call(command, "node.revoke", { node }), () => `Revoked ${plain(node)}.`),
  );
  withInvokeOptions(
    verb("invoke", "Run any command on a node", `invoke --command canvas.eval --params '{"javaScript":"1+1"}'`),
  )
    .requiredOption("--command <name>", "such as system.notify")
    .option("--params <json>", "its params", json)
    .action(async (options: { command: string; params?: Record<string, unknown> }, own: Command) =>
      printJson(await invoke(own, options.command, options.params)),
    );
  withInvokeOptions(verb("run <argv...>", "Run a program on a node, with no shell", "run --node laptop -- uname -a"))
    .option("--cwd <directory>", "where to run it; the node's home by default")
    .option("--env <name=value>", "set a variable that the node allows (repeatable)", variable)
    .option("--needs-screen-recording", "refuse unless the node has that permission")
    .action(run);
  withInvokeOptions(
    verb("notify", "Show a notification on a node", 'notify --node laptop --title Done --body "12 tasks"'),
  )
    .option("--title <text>", "its first line")
    .option("--body <text>", "the rest")
    .option("--sound <name>", "a sound that the desktop knows")
    .option("--priority <level>", "passive, active or timeSensitive")
    .action(async ({ title, body, sound, priority }: Record<string, string>, own: Command) =>
      show(own, await invoke(own, "system.notify", { title, body, sound, priority }), () => "Shown."),
    );
}
