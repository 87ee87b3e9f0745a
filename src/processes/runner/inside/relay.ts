import { existsSync } from "node:fs";
import type { Socket } from "bun";
import type { ServiceSpec } from "../../../ground/protocol/attempt-spec.ts";
import { messageOf } from "../../../ground/protocol/errors.ts";
import { type Spliced, splice, spliceHandlers } from "../splice.ts";

const SERVICE_FAILED = 125;

export interface RelaySetting {
  ports: Record<number, string>;
  services: Record<string, ServiceSpec>;
  /** Where in the workspace the program starts. */
  cwd?: string;
}

/**
 * `colibri relay SETTING ARGV…` is the first process in a sandbox. The sandbox has a network of its own, so this joins
 * each loopback port to the runner's socket for it, starts the services, runs the program, and exits as it does.
 */
export async function main([setting = "", ...argv]: string[]): Promise<number> {
  const { ports, services, cwd = "." }: RelaySetting = JSON.parse(setting);
  for (const [port, unix] of Object.entries(ports)) {
    Bun.listen<Spliced>({
      hostname: "127.0.0.1",
      port: Number(port),
      allowHalfOpen: true,
      socket: { ...spliceHandlers, open: (socket: Socket<Spliced>) => void splice(socket, { unix }) },
    });
  }
  const running = Object.keys(services).length > 0 ? await import("./services.ts") : undefined;
  const problem = await running?.startServices(services);
  if (problem) {
    console.error(problem);
    return SERVICE_FAILED;
  }
  // The runner signals the whole tree, and this process must stay until the program has had its say.
  process.on("SIGTERM", () => {});
  try {
    return await Bun.spawn(argv, { cwd: existsSync(cwd) ? cwd : ".", stdio: ["inherit", "inherit", "inherit"] }).exited;
  } catch (error) {
    console.error(`${argv[0]}: ${messageOf(error)}`);
    return 127;
  } finally {
    if (process.platform === "darwin") await running?.stopServices();
  }
}
