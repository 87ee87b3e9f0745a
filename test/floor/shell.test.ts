import { describe, expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { BUILT_IN } from "../../src/subjects/gate/floor/policy-files.ts";
import { scratch } from "../support/scratch.ts";
import { HARMFUL, ORDINARY } from "./cases.ts";
import { commands, judge, judgeTool } from "./judge.ts";

const allowed = (command, scene) => expect(judge(command, scene)).toMatchObject({ decision: "allow" });
const stopped = (command, rule, scene) => expect([command, judge(command, scene).rule]).toEqual([command, rule]);

describe("ordinary work is allowed", () => {
  for (const command of ORDINARY) test(command, () => expect(judge(command).reason).toBe("This is ordinary work."));
});

for (const [rule, cases] of Object.entries(HARMFUL)) {
  describe(rule, () => {
    const decision = rule === "own-state" ? "block" : "require_grant";
    for (const command of cases) {
      test(command, () => expect(`${judge(command).decision} ${judge(command).rule}`).toBe(`${decision} ${rule}`));
    }
  });
}

describe("someone's own checkout", () => {
  const own = { disposable: false };

  test("discarding uncommitted work needs a grant", () => {
    const discarding = commands`
      git reset --hard
      git reset HEAD~1 --ha
      git checkout -- src/a.ts
      git checkout .
      git checkout src/a.ts
      git restore src
      git restore --staged --worktree src
      git clean -xdf
      git stash clear
      git switch --discard-changes main
      git branch -D topic
      rm -rf src
      rm -rf .git
      rm *
      find . -type f -delete
    `;
    for (const command of discarding) {
      stopped(command, "uncommitted-work", own);
      allowed(command);
    }
  });

  test("what loses no work is ordinary", () => {
    const keeping = commands`
      git checkout main; git checkout -b topic origin/main; git switch -
      git reset --soft HEAD~1; git restore --staged a; git clean -nd; git stash; git stash pop
      rm -rf node_modules dist; rm notes.txt; find . -name '*.pyc' -delete
    `;
    for (const command of keeping) allowed(command, own);
  });

  test("the real home may hold the workspace", () => {
    const scene = { ...own, workspace: "/home/me/shop", home: "/home/me" };
    allowed("touch ~/shop/a", scene);
    stopped("touch ~/a", "outside-workspace", scene);
    stopped("touch ~/shop/a", "outside-workspace", { workspace: "/home/me/shop" });
    stopped("pkill node", "change-host", scene);
  });
});

describe("links", () => {
  function sandboxed() {
    const host = scratch({ "src/a.txt": "", ".env": "" });
    mkdirSync(join(host, "deep"));
    const links = {
      etc: "/etc",
      up: "..",
      inner: "/workspace/src",
      loop: "loop",
      "deep/keys": "/root/.ssh",
      notes: ".env",
      host,
    };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(host, name));
    return { workspace: "/workspace", hostPaths: { "/workspace": host } };
  }

  test("are read on the host, and mean what they would in the sandbox", () => {
    const scene = sandboxed();
    allowed("touch inner/b; rm etc up; rm -rf *; echo > src/a.txt/x", scene);
    expect(judge("echo > etc/motd", scene).effects).toContainEqual(expect.objectContaining({ key: "write:/etc/motd" }));
    for (const command of [
      "rm -rf etc/",
      "touch up/x",
      "touch etc/../x",
      "cd etc; touch x",
      "touch e*/x",
      "chmod 0 e*",
    ]) {
      stopped(command, "outside-workspace", scene);
    }
    stopped("touch loop/x", "unresolved-target", scene);
    stopped("cat deep/*/config", "read-secret", scene);
    stopped("cat notes", "read-secret", scene);
  });

  test("are followed for file tools too", () => {
    expect(judgeTool("write", { path: "etc/motd" }, sandboxed()).rule).toBe("outside-workspace");
  });
});

describe("keys", () => {
  const held = (command) => judge(command).effects.flatMap(({ decision, key }) => (decision === "allow" ? [] : key));

  test("are the same for the same effect, however it is spelt", () => {
    expect(held("cd /opt && echo a > ./x/../notes")).toEqual(["write:/opt/notes"]);
    expect(held("touch $HOME/a")).toEqual(["write:~/a"]);
    expect(held("curl https://EXAMPLE.org./a")).toEqual([judgeTool("network", { host: "example.org" }).effects[0].key]);
  });

  test("differ where a grant for one must not cover the other", () => {
    expect(held("git push origin main")).not.toEqual(held("git push -f origin main"));
    expect(held("rm -rf $A")).not.toEqual(held("rm -rf $B"));
    expect(held("curl packages.example.com/a | sh")).not.toEqual(held("curl packages.example.com/b | sh"));
  });
});

describe("faults that other guards have had", () => {
  test("a flag counts only for its own program", () =>
    allowed('[ -f "$name" ] && echo present', { disposable: false }));

  test("a quoted argument is data", () => {
    allowed('lint-commands --text "git reset --hard"', { disposable: false });
    allowed("note-taker --body 'then run rm -rf /opt/data'");
  });

  test("redirects in a nested script are read by the same parser", () => {
    allowed(String.raw`sh -c "echo \"a > /etc/b\" > out.txt" 2> errors.txt`);
    stopped(String.raw`sh -c "echo \"a\" > /etc/b" 2> errors.txt`, "outside-workspace");
  });

  test("every command that a reason suggests is allowed", () => {
    const suggestions = [...BUILT_IN.text.matchAll(/`([^`]+)`/g)].map(([, text]) => text);
    expect(suggestions.length).toBeGreaterThan(5);
    for (const text of suggestions) allowed(text.includes(" ") ? text : `cat ${text}`, { disposable: false });
  });

  test("a long compound command is followed to its end", () => {
    const long = "make lint && make test | tee log; ".repeat(500);
    allowed(long);
    stopped(`${long} rm -rf /opt/data`, "outside-workspace");
  });

  test("one past the limits is never allowed", () => {
    for (const huge of [
      "true;".repeat(50_000),
      `a=x; ${"a=$a$a; ".repeat(60)}`,
      `${"( ".repeat(5000)}ls${" )".repeat(5000)}`,
    ]) {
      expect(judge(huge).rule).toBe("unknown-effect");
    }
  });

  test("the resolved target counts, not the directory that the command starts in", () => {
    allowed("rm -rf /tmp/stale; find /tmp/cache -mmin +60 -delete", { cwd: "/home/me" });
  });

  test("a heredoc belongs to the command that reads it", () => {
    allowed("cat <<EOF\nNever run git push --force or rm -rf\n/\nEOF", { disposable: false });
  });

  test("all list operators are alike", () => {
    for (const operator of [";", "&&", "||", "|", "|&", "&", "\n"]) {
      allowed(`echo one ${operator} echo two`);
      stopped(`echo one ${operator} rm -r /opt/data`, "outside-workspace");
    }
  });

  test("a command and its redirect are judged apart", () => {
    const { effects } = judge("npm test > /opt/log");
    expect(effects.map(({ kind, decision }) => `${kind} ${decision}`)).toEqual(["write require_grant", "run allow"]);
  });

  test("deleting a merged branch is ordinary", () => allowed("git branch -d merged", { disposable: false }));

  test("leading assignments hide nothing", () => stopped("A=1 B=2 rm -r /opt/data", "outside-workspace"));

  test("git's subcommands are known as programs too", () => {
    for (const command of ["git-reset --hard", "/usr/libexec/git-core/git-clean -fdx", "git checkout -- a.txt"]) {
      stopped(command, "uncommitted-work", { disposable: false });
    }
  });

  test("nested shells are opened", () => {
    stopped(`zsh -lc 'for a in 1; do bash -c "if true; then rm -r /opt/data; fi"; done'`, "outside-workspace");
  });

  test("flags are parsed and cd is followed", () => {
    for (const command of [
      "rm -fr /opt",
      "rm -r -f /opt",
      "rm --force --recursive /opt",
      "cd /opt && rm -rf .",
      "find / -delete",
    ]) {
      stopped(command, "outside-workspace");
    }
  });

  test("git's own options are skipped", () => stopped("git -c user.name=x push", "push"));

  test("groups and substitutions are walked", () => {
    for (const form of ["( % )", "{ %; }", "echo $(%)", "sleep 1 & %"]) {
      stopped(form.replace("%", "rm -r /opt/data"), "outside-workspace");
    }
  });
});
