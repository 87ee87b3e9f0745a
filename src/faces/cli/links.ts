/** The links beside the program, each with the subcommand that it stands for. */
export const LINKS: Record<string, string> = {
  "colibri-daemon": "daemon",
  "colibri-mcp": "mcp",
  "colibri-studio": "studio",
  "colibri-test-agent": "test-agent",
  "colibri-tui": "tui",
};
