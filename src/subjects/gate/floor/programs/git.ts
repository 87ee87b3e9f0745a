import { apply } from "../shell/apply.ts";
import type { Call } from "../shell/call.ts";
import { byName, type Options } from "../shell/options.ts";
import { followSetting } from "../shell/settings.ts";
import { asLines, BELOW, isExact, NAME, UNKNOWN } from "../text.ts";
import { HOST_CHANGE, type Program, type Programs } from "./program.ts";
import { isMachinePath, isOwnSetting, mayWrite } from "./signs.ts";

/** Settings whose value git runs. */
const RUN_SETTING =
  /^(alias\..*|core\.(pager|editor|sshcommand|fsmonitor|askpass)|pager\..*|sequence\.editor|diff\.external|credential\..*helper|filter\..*|.*\.(cmd|textconv))$/i;

const isUrl = (word: string): boolean => /^([a-z][\w+.-]*:\/\/|[\w.-]+@[\w.-]+:|[\w-]+\.[\w.-]+:)/i.test(word);

function setting(call: Call, name: string, value: string): void {
  if (!RUN_SETTING.test(name)) followSetting(call, name, value);
  else call.script(/^alias\./i.test(name) && !value.startsWith("!") ? `git ${value}` : value.replace(/^!/, ""));
}

const changes = (call: Call): void => call.use("write", ".");

/** It changes the repository, and whatever its operands name beyond that. */
function changesNamed(call: Call, { operands }: Options): void {
  changes(call);
  for (const path of operands) if (isMachinePath(path)) call.use("write", path);
}

function discards(call: Call, options: Options): void {
  changesNamed(call, options);
  const repository = call.resolve(".");
  if (repository && call.shell.effects.places.placeOf(repository) === "workspace")
    call.effect("discard", { place: "workspace" });
}

/** A remote that is only named is asked about by the proxy, when git reaches for it. */
function fetches(call: Call, { operands }: Options): void {
  for (const url of operands.filter(isUrl).slice(0, 1)) call.use("url", url);
}

function push(call: Call, options: Options): void {
  if (options.has("-n --dry-run") && !options.has("--no-dry-run") && call.shell.disposable) return;
  const [remote = "origin", ...refspecs] = options.operands;
  const flags = options.given.map(([name, value]) => (value === undefined ? name : `${name}=${value}`));
  const force = options.has("-f --force-with-lease --force") || refspecs.some((refspec) => refspec.startsWith("+"));
  const { effects } = call.shell;
  const here = effects.places.placeOf(call.resolve(".") ?? "/") === "workspace";
  const target = [...flags, remote, ...refspecs, ...(here ? [] : ["from", call.state.cwd])].join(" ");
  effects.add(
    "push",
    target,
    "git",
    here && isExact(target) ? { push: { remote, refspecs, force, options: flags } } : {},
  );
}

const looks: Program = { options: { "--output": "write", "-S -G -e --grep --format": "data" } };
const edits: Program = {
  options: { "-m --message": "data", "-F --file": "list", "--directory --prefix": "write" },
  also: changesNamed,
};
const discarding: Program = { operands: ["data"], also: discards };
const listsFiles: Program = { also: () => `./${BELOW}\n` };
/** It only looks when it is given nothing to act on, or one of `flags`. */
const listing = (flags: string, more?: Program): Program => ({
  ...edits,
  when: { [flags]: { also: undefined }, ...more?.when },
  also(call, options) {
    if (options.operands.length > 0 || options.has("--unset-upstream --set-upstream-to")) changes(call);
  },
});
const pushing: Program = {
  options: { "-o --push-option --repo": "data", "--receive-pack --exec": "script" },
  operands: ["data"],
  also: push,
};

const VERBS = byName<Program>({
  [`show blame annotate shortlog describe cat-file ls-tree rev-list show-ref for-each-ref merge-base name-rev
    check-ignore count-objects fsck help version var cherry range-diff whatchanged diff-tree diff-index verify-commit`]:
    looks,
  status: { also: () => `?? ./${BELOW}\n` },
  "diff log": { ...looks, when: { "--name-only": listsFiles, "--no-index": { operands: ["search"] } } },
  grep: { ...looks, operands: ["data"], when: { "-l --files-with-matches --name-only": listsFiles } },
  "ls-files": listsFiles,
  "rev-parse": {
    also(call, options) {
      if (options.has("--git-dir --git-common-dir --show-cdup --show-prefix")) return UNKNOWN;
      const { places } = call.shell.effects;
      const top = places.placeOf(call.resolve(".") ?? "/") === "workspace" ? places.workspace : UNKNOWN;
      return asLines([options.has("--show-toplevel") ? top : NAME]);
    },
  },
  "push send-pack http-push": pushing,
  review: { effect: "push" },
  difftool: { options: { "-x --extcmd": "script" } },
  "send-email imap-send": { effect: "publish" },
  credential: { also: (call) => call.use("read", `${call.shell.effects.places.home}/.git-credentials`) },
  "subtree lfs": { ...edits, verbs: { push: { effect: "push" } }, when: { "--system": HOST_CHANGE } },
  "svn p4": { ...edits, verbs: { "dcommit submit": { effect: "push" } } },
  clone: {
    options: { "-b --branch --depth -o --origin -c --config --filter -j": "data", "-u --upload-pack": "script" },
    also(call, options) {
      fetches(call, options);
      call.use("write", options.operands[1] ?? ".");
    },
  },
  "ls-remote": { also: fetches },
  "fetch pull": {
    options: { "--upload-pack": "script" },
    also(call, options) {
      fetches(call, options);
      changes(call);
    },
  },
  init: { options: { "-b --initial-branch": "data" }, operands: ["write"], implied: "." },
  "archive format-patch": { options: { "-o --output --output-directory": "write", "--remote": "url" } },
  config: {
    options: { "-f --file": "data" },
    operands: ["data"],
    also(call, options) {
      const [name = "", value] = options.operands.slice(options.operands[0] === "set" ? 1 : 0);
      if (name === "get" || (value === undefined && !options.has("--unset --unset-all --remove-section -e --edit")))
        return;
      const reachesHome = options.has("--global") && !(isExact(name) && isOwnSetting(call, name) && name.includes("."));
      const shared = reachesHome ? `${call.shell.effects.places.home}/.gitconfig` : ".";
      call.use("write", options.values("-f --file")[0] ?? (options.has("--system") ? "/etc/gitconfig" : shared));
      setting(call, name, value ?? "");
    },
  },
  reset: { ...edits, when: { "--hard --merge": discarding } },
  clean: { ...discarding, options: { "-e --exclude": "data" }, when: { "-n --dry-run": { also: undefined } } },
  restore: {
    ...discarding,
    options: { "-s --source": "data" },
    when: { "-S --staged": edits, "-W --worktree": discarding },
  },
  checkout: {
    options: { "-b -B --orphan": "data" },
    operands: ["data"],
    also(call, options) {
      const [first = "", second] = options.operands;
      // One word may be a branch or a path, and is taken for a path if it looks like one.
      const ofPaths = call.args.includes("--") || second !== undefined || /^\.|\*|\/$|\.[a-z]\w*$/i.test(first);
      (ofPaths || options.has("-f --force -p --ours --theirs") ? discards : changes)(call, options);
    },
  },
  switch: { ...edits, when: { "-f --force --discard-changes": discarding } },
  "checkout-index read-tree": { ...edits, when: { "-f --force --reset": discarding } },
  "rm mv": {
    also(call, options) {
      (options.has("-f --force") && !options.has("--cached") ? discards : changes)(call, options);
      for (const path of options.operands) mayWrite(call, path);
    },
  },
  "apply am": { ...edits, also: changes, when: { "--unsafe-paths": { effect: "unknown" } } },
  maintenance: { ...edits, verbs: { "start stop register unregister": HOST_CHANGE } },
  branch: listing("-l --list --contains --merged --no-merged", { when: { "-D -M -f --force": discarding } }),
  tag: listing("-l --list --contains --points-at"),
  remote: { ...listing("--help"), verbs: { "show get-url": looks } },
  stash: { ...edits, verbs: { "list show": looks, "drop clear": discarding } },
  reflog: { verbs: { "expire delete": discarding } },
  "filter-branch filter-repo prune": {
    ...discarding,
    options: { "--tree-filter --index-filter --env-filter --msg-filter": "script" },
  },
  worktree: {
    ...edits,
    verbs: {
      list: looks,
      add: { options: { "-b -B": "data" }, operands: ["write", "data"], also: changes },
      move: { operands: ["write"] },
      remove: { operands: ["delete"], when: { "-f --force": { operands: ["purge"] } } },
    },
  },
  rebase: { ...edits, options: { "-x --exec": "script" } },
  bisect: { ...edits, inOrder: true, verbs: { run: { wraps: 0, also: changes } } },
  submodule: {
    ...edits,
    verbs: {
      status: looks,
      add: { also: fetches },
      foreach: { inOrder: true, operands: ["data"], also: (call, { operands }) => call.script(operands.join(" ")) },
    },
  },
});

export const git: Program = {
  inOrder: true,
  options: { "-C": "chdir", "-c --git-dir --work-tree --namespace --config-env --attr-source": "data" },
  operands: ["data"],
  also(call, options) {
    const [verb, ...args] = options.operands;
    for (const pair of options.values("-c")) {
      const [name = "", ...value] = pair.split("=");
      setting(call, name, value.join("="));
    }
    if (verb === undefined) return UNKNOWN;
    if (!isExact(verb)) call.effect("unknown");
    const { state } = call;
    const fromVariables = ["GIT_DIR", "GIT_WORK_TREE"].flatMap((name) => state.variables.get(name) || []);
    const fromSettings = options.values("-c").flatMap((pair) => /^core\.worktree=(.*)/is.exec(pair)?.[1] ?? []);
    const directories = [...options.values("--git-dir --work-tree"), ...fromVariables, ...fromSettings];
    for (const directory of directories.length > 0 ? directories : ["."]) {
      call.state = state;
      call.use("chdir", directory);
      apply(call, VERBS.get(verb) ?? edits, args);
    }
    return "";
  },
};

export const GIT: Programs = {
  git,
  "hg svn jj sl fossil bzr darcs": {
    options: { "-R --repository --cwd": "chdir" },
    verbs: {
      "status st log diff cat info show annotate blame id root help version": {},
      "push dcommit": { effect: "push" },
      git: { verbs: { push: { effect: "push" } } },
    },
    // Any other subcommand changes the checkout that it is pointed at.
    also(call, { operands: [verb, ...paths] }) {
      if (call.name === "svn" && (verb === "commit" || verb === "ci")) call.effect("push");
      if (verb) call.use("write", ".");
      for (const path of paths) mayWrite(call, path);
    },
  },
};
