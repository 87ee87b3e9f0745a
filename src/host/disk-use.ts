import { run } from "./run.ts";

/** The bytes that a directory takes on disk. One that has gone takes none. */
export async function diskUse(directory: string): Promise<number> {
  const { stdout } = await run(["du", "-sk", directory]);
  return (Number.parseInt(stdout, 10) || 0) * 1024;
}
