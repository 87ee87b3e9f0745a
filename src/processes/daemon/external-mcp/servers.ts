import { Client, ProtocolError, type RequestOptions, SdkError, SdkErrorCode } from "@modelcontextprotocol/client";
import type { ExternalServer } from "../../../ground/config/sections/external-mcp.ts";
import { stripSecrets } from "../../../ground/host/secrets.ts";
import { VERSION } from "../../../ground/host/self.ts";
import type { Ground } from "../../../ground/ledger/subject.ts";
import { ColibriError, messageOf } from "../../../ground/protocol/errors.ts";
import { startConfined } from "./confined.ts";
import { PipeTransport } from "./pipe-transport.ts";

interface Running {
  settings: ExternalServer;
  ready: Promise<Client>;
  transport?: PipeTransport;
  users: number;
  cancelIdle?: () => void;
}

/** The external servers that are up. Each starts on first use, and ends when idle or when its settings change. */
export class Servers {
  private readonly running = new Map<string, Running>();
  private readonly ground: Ground;

  constructor(ground: Ground) {
    this.ground = ground;
    ground.config.onChange(() => {
      for (const [name, server] of this.running) {
        if (!Bun.deepEquals(server.settings, ground.config.current.external_mcp[name])) void this.end(name, server);
      }
    });
  }

  isRunning(name: string): boolean {
    return this.running.has(name);
  }

  /** A request is never sent twice, since a tool may have acted before its server ended. */
  async use<Value>(
    name: string,
    signal: AbortSignal,
    request: (client: Client, options: RequestOptions) => Promise<Value>,
  ): Promise<Value> {
    const server = this.running.get(name) ?? this.start(name);
    server.cancelIdle?.();
    server.users++;
    try {
      return await request(await server.ready, { signal, timeout: server.settings.timeout });
    } catch (error) {
      const failure = failureOf(name, server, error);
      // One that is stuck would otherwise fail every later call too.
      if (failure.code === "TIMEOUT" && !signal.aborted && server.users === 1) await this.end(name, server);
      throw failure;
    } finally {
      if (--server.users === 0 && this.running.get(name) === server) {
        server.cancelIdle = this.ground.clock.after(server.settings.idle, () => void this.end(name, server));
      }
    }
  }

  async stop(): Promise<void> {
    await Promise.all([...this.running].map(([name, server]) => this.end(name, server)));
  }

  private start(name: string): Running {
    const settings = this.ground.config.current.external_mcp[name];
    if (!settings) throw new ColibriError("NOT_FOUND", `${name} is no longer in the config.`);
    const connect = async (mode: "legacy" | "auto"): Promise<Client> => {
      const process = await startConfined(this.ground, name, settings);
      const client = new Client({ name: "colibri", version: VERSION }, { versionNegotiation: { mode } });
      server.transport = new PipeTransport(process);
      try {
        if (this.running.get(name) !== server) throw new Error("It was stopped as it started.");
        await client.connect(server.transport, { timeout: settings.timeout });
      } catch (error) {
        await process.stop();
        throw error;
      }
      client.onclose = () => void this.end(name, server);
      return client;
    };
    // Some servers of the first generation end when probed, so the second is tried only on one that refuses the first.
    const ready = connect("legacy").catch((error: unknown) =>
      error instanceof ProtocolError ? connect("auto") : Promise.reject(error),
    );
    const server: Running = { settings, ready, users: 0 };
    ready.catch(() => this.end(name, server));
    this.running.set(name, server);
    return server;
  }

  private async end(name: string, server: Running): Promise<void> {
    if (this.running.get(name) === server) this.running.delete(name);
    server.cancelIdle?.();
    await server.transport?.close();
  }
}

function failureOf(name: string, { settings, transport }: Running, error: unknown): ColibriError {
  if (error instanceof ColibriError) return error;
  const late = error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
  const complaint = !(error instanceof ProtocolError) && transport?.complaint.trim();
  const secrets = settings.secrets.map((variable) => process.env[variable] ?? "");
  const cause = stripSecrets(messageOf(error) + (complaint ? `. It printed: ${complaint}` : ""), secrets);
  return new ColibriError(late ? "TIMEOUT" : "INTERNAL", `The external MCP server ${name} failed: ${cause}`);
}
