import { constants, existsSync, mkdirSync, renameSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { syncPath } from "../../../ground/host/files.ts";
import { askGit, git } from "../../../ground/host/git.ts";
import { givenIn, lfsOidIn, lfsPath, POINTER_BYTES } from "../../../ground/host/given.ts";
import { randomId } from "../../../ground/host/ids.ts";
import { Committed } from "../../../ground/project/committed.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";

/** By mirror, the last commit that was found to have no LFS files. Many tasks start from the same one. */
const lastWithout = new Map<string, string>();

const inMirror = (mirror: string, oid: string): string => lfsPath(givenIn(join(mirror, "objects")), oid);

/** Finds an object in the checkout's own store. */
async function storeOf(source: string): Promise<(oid: string) => string> {
  const common = await git(source, ["rev-parse", "--path-format=absolute", "--git-common-dir"]);
  const storage = (await askGit(source, ["config", "lfs.storage"])) ?? "lfs";
  return (oid) => join(resolve(common, storage), lfsPath("", oid).slice("lfs".length));
}

/** `write` makes the file under another name, so that a store never holds half an object. */
async function store(path: string, write: (partial: string) => Promise<unknown>): Promise<void> {
  if (existsSync(path)) return;
  mkdirSync(dirname(path), { recursive: true });
  const partial = `${path}.${randomId(8)}`;
  await write(partial);
  syncPath(partial);
  renameSync(partial, path);
}

/** Copies the content of a commit's LFS files from the checkout. Gives the files whose content it lacks. */
export async function pinLfs(mirror: string, source: string, commit: string): Promise<string[]> {
  if (lastWithout.get(mirror) === commit) return [];
  const tree = await Committed.at(mirror, commit);
  const rules = [...tree.entries].filter(([path]) => /(^|\/)\.gitattributes$/.test(path));
  if (!(await tree.read(rules.map(([, { oid }]) => oid))).some((text) => text.includes("filter=lfs"))) {
    lastWithout.set(mirror, commit);
    return [];
  }
  const sized = await git(mirror, ["ls-tree", "-r", "-l", "-z", commit]);
  const small = [...sized.matchAll(/100\d+ blob (\w+) +(\d+)\t([^\0]*)/g)].filter(
    ([, , size]) => Number(size) < POINTER_BYTES,
  );
  const texts = await tree.read(small.map(([, oid = ""]) => oid));
  const inCheckout = await storeOf(source);
  const lacking: string[] = [];
  for (const [index, [, , , path = ""]] of small.entries()) {
    const oid = lfsOidIn(String(texts[index]));
    if (!oid || existsSync(inMirror(mirror, oid))) continue;
    if (!existsSync(inCheckout(oid))) lacking.push(path);
    else await store(inMirror(mirror, oid), (to) => copyFile(inCheckout(oid), to, constants.COPYFILE_FICLONE));
  }
  return lacking;
}

/** Puts the LFS objects that came with some work in both stores, so that its pointers lead somewhere. */
export async function receiveLfs(mirror: string, source: string, commit: string): Promise<void> {
  const tree = await Committed.at(mirror, commit);
  const inCheckout = await storeOf(source);
  for (const [name, { oid }] of tree.entries) {
    if (/^\w{64}$/.test(name) && existsSync(inMirror(mirror, name)) && existsSync(inCheckout(name))) continue;
    const [bytes = Buffer.alloc(0)] = await tree.read([oid]);
    if (Bun.SHA256.hash(bytes, "hex") !== name)
      throw new ColibriError("INVALID_REPO", "An LFS object is not what it is named.");
    for (const path of [inMirror(mirror, name), inCheckout(name)]) await store(path, (to) => Bun.write(to, bytes));
  }
}
