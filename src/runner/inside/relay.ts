import type { Socket } from "bun";
import { messageOf } from "../../protocol/errors.ts";
import { type Spliced, splice, spliceHandlers } from "../splice.ts";

/**
 * `colibri relay PORTS ARGV…` is the first process in a sandbox. The sandbox has a network of its own, so this joins
 * each loopback port to the runner's socket for it, runs the program, and exits as the program does.
 */
export async function main([ports = "{}", ...argv]: string[]): Promise<number> {
  for (const [port, unix] of Object.entries<string>(JSON.parse(ports))) {
    Bun.listen<Spliced>({
      hostname: "127.0.0.1",
      port: Number(port),
      allowHalfOpen: true,
      socket: { ...spliceHandlers, open: (socket: Socket<Spliced>) => void splice(socket, { unix }) },
    });
  }
  // The runner signals the whole tree, and this process must stay until the program has had its say.
  process.on("SIGTERM", () => {});
  try {
    return await Bun.spawn(argv, { stdio: ["inherit", "inherit", "inherit"] }).exited;
  } catch (error) {
    console.error(`${argv[0]}: ${messageOf(error)}`);
    return 127;
  }
}
