import { z } from "zod";
import { Argv, Duration, Environment, HostPath, VariableName } from "../values.ts";
import { HostPattern } from "./policy.ts";

const ExternalServer = z.strictObject({
  command: Argv.describe("The program, which speaks MCP on its standard streams, and its arguments"),
  calls: z.boolean().default(false).describe("Let its tools be called. Each call still passes the gate"),
  agents: z.array(z.string()).default([]).describe("The agents that may use it; none by default"),
  env: Environment.default({}).describe("Variables to set in its sandbox"),
  secrets: z.array(VariableName).default([]).describe("Variables of the daemon's, such as a token, that it gets"),
  mounts: z.array(HostPath).default([]).describe("Host paths to show in its sandbox, read-only"),
  writable: z.array(HostPath).default([]).describe("Host paths that it may change"),
  allow_hosts: z.array(HostPattern).default([]).describe("The hosts that it may reach, through a proxy"),
  timeout: Duration.prefault("60s").describe("How long it may take to start, or to answer"),
  idle: Duration.prefault("5m").describe("How long it stays up unused"),
});
export type ExternalServer = z.output<typeof ExternalServer>;

/** The gate knows a tool as `mcp__SERVER__TOOL`, so a server's name must not run into its tool's. */
const ServerName = z
  .string()
  .regex(/^[A-Za-z0-9]+([-_][A-Za-z0-9]+)*$/, "expected letters and digits, joined by - or _");

export const externalMcpSections = {
  external_mcp: z.record(ServerName, ExternalServer).default({}),
};
