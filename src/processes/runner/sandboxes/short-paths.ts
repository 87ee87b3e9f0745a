import { mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { isWithin, removeTree } from "../../../ground/host/files.ts";
import type { Places } from "./sandbox.ts";

/** A socket's path has 103 bytes at most on macOS, and programs make theirs in the temp directory. */
const LONGEST_BYTES = 60;

/** Whether a program would trip over this as its temp directory. The usual state directory on macOS has a space. */
export const isAwkward = (path: string): boolean => /\s/.test(path) || Buffer.byteLength(path) > LONGEST_BYTES;

/** An attempt's temp space and sockets under a short, plain name, for a sandbox that cannot show them elsewhere. */
export class ShortPaths {
  readonly places: Pick<Places, "temp" | "sockets">;
  private readonly root: string;
  private readonly sockets: string;
  private exists = false;
  private links = 0;

  constructor(attemptId: string, sockets: string) {
    this.root = join(realpathSync("/tmp"), `colibri-${attemptId}`);
    this.sockets = sockets;
    this.places = { temp: join(this.root, "t"), sockets: join(this.root, "s") };
  }

  make(): void {
    if (this.exists) return;
    // A dead runner may have left it. Making it anew fails if it is someone else's.
    removeTree(this.root);
    mkdirSync(this.root, 0o700);
    mkdirSync(this.places.temp);
    symlinkSync(this.sockets, this.places.sockets);
    this.exists = true;
  }

  /** A short name for a temp directory that may lie elsewhere. */
  nameFor(temp: string): string {
    if (isWithin(temp, this.root)) return temp;
    const link = join(this.root, String(++this.links));
    symlinkSync(temp, link);
    return link;
  }

  remove(): void {
    removeTree(this.root);
    this.exists = false;
  }
}
