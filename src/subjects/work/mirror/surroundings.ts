import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { expandHome } from "../../../ground/config/paths.ts";
import { git } from "../../../ground/host/git.ts";
import { givenIn, givenTips } from "../../../ground/host/given.ts";
import { copyObjects, withMirror } from "./mirror.ts";

/** The settings that decide what a checkout's files look like, and what counts as a change to them. */
const CARRIED = /^core\.(autocrlf|eol|whitespace)$/;
const USUAL_BRANCHES = ["main", "master"];

const textOf = (path: string): string =>
  statSync(path, { throwIfNoEntry: false })?.isFile() ? `${new TextDecoder().decode(readFileSync(path))}\n` : "";

/** A checkout's git settings, from every file that they come from. */
export async function settingsOf(source: string): Promise<Map<string, string>> {
  const entries = (await git(source, ["config", "--list", "-z"])).split("\0").filter(Boolean);
  return new Map(entries.map((entry) => [entry.split("\n", 1)[0] ?? "", entry.slice(entry.indexOf("\n") + 1)]));
}

/** The tags, and the branches that tools compare with. The user's other branches stay private. */
async function refsOf(source: string, remote: string, target?: string): Promise<string> {
  const branches = [...USUAL_BRANCHES, ...(target ? [target] : [])];
  const names = [
    "refs/tags",
    `refs/remotes/${remote}/HEAD`,
    ...["heads", "remotes/origin", `remotes/${remote}`].flatMap((kind) =>
      branches.map((name) => `refs/${kind}/${name}`),
    ),
  ];
  const format = "--format=%(objectname) %(if)%(symref)%(then)%(symref)%0a%(objectname) %(end)%(refname)";
  const lines = (await git(source, ["for-each-ref", format, ...names])).split("\n");
  return [...new Set(lines)].flatMap((line) => (line ? `${line}\n` : [])).join("");
}

/** Workspaces may be reading the file. */
function replace(path: string, text: string): void {
  if (existsSync(path) && readFileSync(path, "utf8") === text) return;
  writeFileSync(`${path}.new`, text, { flush: text !== "" });
  renameSync(`${path}.new`, path);
}

/** Records what git keeps outside the tree, for the workspaces that are made from now on. The mirror must exist. */
export async function pinSurroundings(
  mirror: string,
  source: string,
  common: string,
  settings: Map<string, string>,
  target?: string,
): Promise<void> {
  const tracked = settings.get(`branch.${target}.remote`) ?? "";
  const remote = /^\w[\w.-]*$/.test(tracked) ? tracked : "origin";
  const refs = await refsOf(source, remote, target);
  const ofUser = (setting: string, usual: string): string => {
    const named = settings.get(setting);
    const directory = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git");
    return textOf(named ? resolve(source, expandHome(named)) : join(directory, usual));
  };
  const url = settings.get(`remote.${remote}.url`)?.replace(/(?<=^https?:\/\/)[^/]*@/, "");
  const config = [
    ...[...settings]
      .filter(([name]) => CARRIED.test(name))
      .map(([name, value]) => `[core] ${name.slice(5)} = ${JSON.stringify(value)}`),
    `[remote "${remote}"]\nurl = ${JSON.stringify(url ?? ".")}\nfetch = +refs/remotes/${remote}/*:refs/remotes/${remote}/*`,
    // Agents fetch by habit. The workspace answers for the remote, with what it has.
    ...(url ? [`[url "."] insteadOf = ${JSON.stringify(url)}`] : []),
    // A push that the gate could not see must not seem to have worked.
    `[url "/only-colibri-can-push"] pushInsteadOf = ${JSON.stringify(url ?? ".")}`,
  ];
  const given = givenIn(join(mirror, "objects"));
  await withMirror(mirror, async () => {
    mkdirSync(given, { recursive: true });
    const known = new Set(givenTips(mirror));
    const fresh = [...new Set(refs.match(/^\w+/gm))].filter((oid) => !known.has(oid));
    if (fresh.length > 0) {
      await copyObjects(mirror, source, fresh);
      const keep = Buffer.from(fresh.map((oid) => `update refs/given/${oid} ${oid}\n`).join(""));
      await git(mirror, ["update-ref", "--stdin"], { stdin: keep });
    }
    replace(join(given, "refs"), refs);
    replace(join(given, "config"), `${config.join("\n")}\n`);
    replace(join(given, "exclude"), ofUser("core.excludesfile", "ignore") + textOf(join(common, "info/exclude")));
    replace(
      join(given, "attributes"),
      ofUser("core.attributesfile", "attributes") + textOf(join(common, "info/attributes")),
    );
  });
}
