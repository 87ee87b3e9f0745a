import { z } from "zod";
import { Done, filledText, Instant, Name, Nothing } from "../fields.ts";
import type { MethodGroup } from "../method.ts";
import { OPERATOR_SCOPES } from "../scopes.ts";
import { Hello, nodeMethods } from "./nodes.ts";

const Scopes = z.array(z.enum(OPERATOR_SCOPES)).min(1);

const Token = z.object({
  id: z.string(),
  name: z.string(),
  scopes: z.array(z.string()),
  createdAt: Instant,
  expiresAt: Instant.optional(),
});
export type Token = z.infer<typeof Token>;

const Listening = z.object({
  url: z.string().describe("Where clients connect"),
  fingerprint: z.string().optional().describe("The SHA-256 of its self-signed certificate, for clients to pin"),
});
export type Listening = z.infer<typeof Listening>;

export interface GatewayEvents {
  "token.created": { token: Token; by: string };
  "token.revoked": { token: Token; by: string };
}

/** This subject's part of `status`. */
export const gatewayStatus = {
  nomadProblem: z.string().optional().describe("Why attempts that are for Nomad cannot be sent there"),
  gateway: z.object({
    listening: Listening.optional(),
    connections: z.number(),
    nodes: z.object({ paired: z.number(), connected: z.number(), pending: z.number() }),
    problem: z.string().optional().describe("Why it is not listening as the config says"),
  }),
};

export const gatewayMethods = {
  connect: {
    help: "Authenticate. It is the first frame on a WebSocket, and has no use after that",
    scopes: OPERATOR_SCOPES,
    params: z.union(
      [
        z.strictObject({ token: filledText(200) }),
        z.strictObject({ code: filledText(200).describe("A one-time code from `gateway.code`") }),
        z.strictObject({
          pair: z
            .strictObject({ hash: z.hash("sha256").describe("Of the token that it has chosen"), hello: Hello })
            .describe("Ask to become a node. The reply comes with the operator's answer, and ends the connection"),
        }),
      ],
      { error: "expected one of token, code or pair, and nothing else" },
    ),
    result: z.object({
      version: z.string(),
      scopes: z.array(z.string()).describe("What the stored record allows"),
      token: z.string().optional().describe("What a code was exchanged for"),
      expiresAt: Instant.optional(),
    }),
  },
  "gateway.open": {
    help: "Have the gateway listen until the daemon stops, whatever `gateway.mode` says",
    scopes: ["admin"],
    params: z.strictObject({ port: z.int().min(0).max(65_535).optional() }),
    result: Listening,
  },
  "gateway.code": {
    help: "Make a one-time code, which a browser exchanges on `connect` for a short-lived token",
    scopes: ["admin"],
    params: z.strictObject({ scopes: Scopes }),
    result: z.object({ code: z.string(), expiresAt: Instant, page: z.string().describe("The gateway's HTTP address") }),
  },
  "token.create": {
    help: "Make a token for the gateway. Its secret is given once",
    scopes: ["admin"],
    params: z.strictObject({ name: Name, scopes: Scopes, forSeconds: z.number().positive().max(1e9).optional() }),
    result: z.object({ token: Token, secret: z.string() }),
  },
  "token.list": {
    help: "List the tokens of operators and browsers that are in force",
    scopes: ["admin"],
    params: Nothing,
    result: z.object({ tokens: z.array(Token) }),
  },
  "token.surrender": {
    help: "Revoke the token that this connection signed in with",
    scopes: ["read"],
    params: z.strictObject({}),
    result: Done,
  },
  "token.revoke": {
    help: "Revoke a token, with the tokens and browser sign-ins made from it, and close their connections",
    scopes: ["admin"],
    params: z.strictObject({ token: Name.describe("Its id or name") }),
    result: Done,
  },
  ...nodeMethods,
} as const satisfies MethodGroup;
