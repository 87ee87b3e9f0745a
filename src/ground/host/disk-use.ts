import { run } from "./run.ts";

/** Few enough for any system's limit on arguments. */
const AT_ONCE = 200;

/** By absolute path, the bytes that each directory takes on disk. One that has gone is left out. */
export async function diskUses(directories: string[]): Promise<Map<string, number>> {
  const uses = new Map<string, number>();
  for (let start = 0; start < directories.length; start += AT_ONCE) {
    const { stdout } = await run(["du", "-sk", ...directories.slice(start, start + AT_ONCE)]);
    for (const [, kilobytes, path = ""] of stdout.matchAll(/^(\d+)\t(.*)$/gm)) uses.set(path, Number(kilobytes) * 1024);
  }
  return uses;
}

export const diskUse = async (directory: string): Promise<number> => (await diskUses([directory])).get(directory) ?? 0;
