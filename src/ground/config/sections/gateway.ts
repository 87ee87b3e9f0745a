import { z } from "zod";
import { NoticeKind } from "../../protocol/notice.ts";
import { Argv, Duration, HostPath, Size, VariableName } from "../values.ts";

const Gateway = z
  .strictObject({
    mode: z
      .enum(["local", "remote"])
      .optional()
      .describe("`local` starts the gateway with the daemon, and `remote` sends every command to `url`"),
    port: z.int().min(0).max(65_535).default(18789).describe("The port to listen on; 0 takes any free one"),
    bind: z.union([z.ipv4(), z.ipv6()]).default("127.0.0.1").describe("The IP address to listen on"),
    url: z
      .url({ protocol: /^wss?$/ })
      .optional()
      .describe("The address at which other machines reach the gateway"),
    hosts: z.array(z.string().toLowerCase()).default([]).describe("Further host names that it answers to"),
    tls_cert: HostPath.optional().describe("A certificate in PEM. Beyond loopback the gateway otherwise makes its own"),
    tls_key: HostPath.optional().describe("The certificate's key"),
    tunnel: z.boolean().default(false).describe("The network is an encrypted tunnel, so do without TLS"),
    lease: Duration.prefault("5m").describe("How long a runner on another machine works on while it is cut off"),
  })
  .refine(({ mode, url }) => mode !== "remote" || url !== undefined, 'mode = "remote" needs url')
  .refine(({ tls_cert, tls_key }) => !tls_cert === !tls_key, "tls_cert and tls_key go together")
  .refine(({ lease }) => lease >= 1000, "lease must be at least a second");
export type GatewayConfig = z.output<typeof Gateway>;

const OwnNode = z.strictObject({
  name: z.string().min(1).optional().describe("What it asks to be called; the host name by default"),
  capabilities: z
    .array(z.string())
    .default([])
    .describe("Labels that tasks may ask for, besides the node's system and the tools on its PATH"),
  tasks: z.boolean().default(false).describe("Take tasks. The gateway can then run anything here, as this user"),
  run: z.boolean().default(false).describe("Offer `system.run`, which runs programs as this user with no sandbox"),
  run_env: z.array(VariableName).default([]).describe("Further variables that a caller of `system.run` may set"),
  canvas: z.boolean().default(true).describe("Offer the canvas, if there is a browser"),
  browser: Argv.optional().describe("A browser of the Chromium family, with any flags; found on PATH otherwise"),
});

const OnClients = z.string().startsWith("/", "expected an absolute path");

const Nomad = z.strictObject({
  address: z
    .url({ protocol: /^https?$/ })
    .default("http://127.0.0.1:4646")
    .describe("Nomad's HTTP API"),
  token_env: VariableName.default("NOMAD_TOKEN").describe("The variable that holds its ACL token, if it needs one"),
  ca_cert: HostPath.optional().describe("The authority of its certificate"),
  client_cert: HostPath.optional().describe("A certificate to show it"),
  client_key: HostPath.optional().describe("That certificate's key"),
  namespace: z.string().default("default").describe("The namespace of the jobs"),
  node_pool: z.string().optional().describe("Their node pool"),
  datacenters: z.array(z.string()).min(1).default(["*"]).describe("Their datacenters"),
  command: z.string().default("/usr/local/bin/colibri").describe("This program on the clients, at the same version"),
  user: z.string().optional().describe("Whom the runners run as; the Nomad client's own user otherwise"),
  cpu: z.int().positive().default(500).describe("MHz to reserve for an attempt"),
  memory: Size.prefault("2GB").describe("Memory of an attempt"),
  capabilities: z.array(z.string()).default([]).describe("What tasks may ask of clients. Each becomes a constraint"),
  keys_file: OnClients.optional().describe("A file of NAME=VALUE lines on each client, with the providers' keys"),
  cache: OnClients.optional().describe("A directory on each client that keeps repositories and the results of setup"),
});
export type NomadConfig = z.output<typeof Nomad>;

export const gatewaySections = {
  nomad: Nomad.prefault({}).describe('For agents with placement = "nomad"'),
  gateway: Gateway.prefault({}),
  node: OwnNode.prefault({}).describe("This machine, when it runs `colibri node`"),
  nodes: z
    .record(z.string(), z.strictObject({ notify: z.array(NoticeKind).describe("What to show on its desktop") }))
    .default({})
    .describe("Paired nodes, by name"),
};
