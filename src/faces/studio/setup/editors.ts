import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { shellWord } from "../../../ground/host/shell-quoting.ts";

export interface Editor {
  /** The key that holds its MCP servers. */
  key: string;
  /** Fields that its entry needs besides the command. */
  extra?: Record<string, string>;
  userFiles(): string[];
  projectFile?: string;
}

const home = (path: string): string => join(homedir(), path);
const config = (path: string): string => join(process.env.XDG_CONFIG_HOME || home(".config"), path);
const isMac = process.platform === "darwin";

export const EDITORS = {
  zed: {
    key: "context_servers",
    userFiles: () => [isMac ? home(".config/zed/settings.json") : config("zed/settings.json")],
    projectFile: ".zed/settings.json",
  },
  cursor: { key: "mcpServers", userFiles: () => [home(".cursor/mcp.json")], projectFile: ".cursor/mcp.json" },
  windsurf: {
    key: "mcpServers",
    // Windsurf is now called Devin Desktop, and keeps its settings elsewhere.
    userFiles: () => [
      home(".codeium/windsurf/mcp_config.json"),
      ...[config("devin/mcp_config.json")].filter((file) => existsSync(dirname(file))),
    ],
  },
  vscode: {
    key: "servers",
    extra: { type: "stdio" },
    userFiles: () => [isMac ? home("Library/Application Support/Code/User/mcp.json") : config("Code/User/mcp.json")],
    projectFile: ".vscode/mcp.json",
  },
  claude: {
    key: "mcpServers",
    extra: { type: "stdio" },
    userFiles: () => [join(process.env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json")],
    projectFile: ".mcp.json",
  },
} satisfies Record<string, Editor>;

export type EditorName = keyof typeof EDITORS;

const ZED_TASKS = {
  "Colibri: status": ["status"],
  "Colibri: snapshot": ["snapshot"],
  "Colibri: queued tasks": ["list-tasks", "--status", "queued"],
  "Colibri: dashboard": ["tui"],
  "Colibri: task from the selection": ["submit-selection"],
};

/** How an editor starts Colibri. The flags and variables lead it to its daemon. */
export interface Launcher {
  program: string;
  flags: string[];
  env: Record<string, string>;
}

/** Zed hands a task's words to a shell as they are, so none of its variables appears here. */
export function zedTasks({ program, flags, env }: Launcher): ({ label: string } & Record<string, unknown>)[] {
  return Object.entries(ZED_TASKS).map(([label, args]) => ({
    label,
    command: shellWord(program),
    args: [...args, ...flags].map(shellWord),
    env,
  }));
}
