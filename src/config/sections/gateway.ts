import { z } from "zod";
import { Duration, HostPath } from "../values.ts";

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

export const gatewaySections = { gateway: Gateway.prefault({}) };
