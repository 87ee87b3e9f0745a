import { z } from "zod";
import { NoticeKind } from "../../protocol/notice.ts";
import { Argv, Duration, Size, VariableName } from "../values.ts";

const Notify = z
  .strictObject({
    url: z
      .url({ protocol: /^https?$/ })
      .optional()
      .describe("A webhook to post each notice to"),
    secret_env: VariableName.optional().describe("The variable that holds the key with which the webhook is signed"),
    command: Argv.optional().describe("A program to run for each notice, which it gets as JSON on standard input"),
    on: z.array(NoticeKind).default(["blocked", "failed", "stalled", "alert"]).describe("What to be told about"),
  })
  .refine(({ url, command }) => (url === undefined) !== (command === undefined), "expected either url or command")
  .refine(
    ({ url, secret_env }) => (url === undefined) === (secret_env === undefined),
    "url and secret_env go together",
  );

export const operationSections = {
  notify: z.record(z.string(), Notify).default({}).describe("Where to say that something needs you"),
  retention: z
    .strictObject({
      workspace_age: Duration.prefault("7d").describe("How long a finished task's workspace is kept"),
      workspace_size: Size.prefault("20GB").describe("Disk space for the workspaces of all finished tasks"),
      mirror_age: Duration.prefault("30d").describe(
        "How long a finished task's work is kept once its branch and workspace are gone",
      ),
      log_age: Duration.prefault("30d").describe("How long transcripts, event payloads and runner logs are kept"),
      log_size: Size.prefault("1GB").describe("Disk space for all transcripts. Event payloads may take as much again"),
    })
    .prefault({}),
  metrics: z
    .strictObject({
      port: z.int().min(1).max(65_535).optional().describe("Serve /metrics on this port, with no authentication"),
      host: z.string().default("127.0.0.1").describe("The address to serve it on"),
    })
    .prefault({}),
};
