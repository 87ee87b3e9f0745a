import { expect, test } from "bun:test";
import { judgeTool } from "./judge.ts";

const patch = (...headers) =>
  `*** Begin Patch\n${headers.map((header) => `*** ${header}\n+x\n`).join("")}*** End Patch`;

test.each([
  ["read", { path: "src/a.ts" }, "ordinary-read"],
  ["read", { path: "/usr/include/stdio.h" }, "ordinary-read"],
  ["read", { path: "~/.ssh/id_ed25519" }, "read-secret"],
  ["read", { path: "@~/.aws/config" }, "read-secret"],
  ["read", { path: "file:///etc/%73hadow" }, "read-secret"],
  ["read", { path: ".env" }, "read-secret"],
  ["read", { path: "/srv/hive/config.toml" }, "own-state"],
  ["write", { path: "app/[id]/$page.tsx", content: "rm -rf /" }, "ordinary-edit"],
  ["write", { path: ".env", content: "" }, "ordinary-edit"],
  ["write", { path: "../a" }, "outside-workspace"],
  ["edit", { path: "~/.bashrc" }, "outside-workspace"],
  ["edit", { path: "a", file_path: "/etc/hosts" }, "outside-workspace"],
  ["edit", {}, "unknown-effect"],
  ["grep", { pattern: "/etc/shadow" }, "ordinary-read"],
  ["grep", { pattern: "key", path: "~" }, "read-secret"],
  ["find", { pattern: "*.ts", path: "/" }, "ordinary-read"],
  ["ls", {}, "ordinary-read"],
  ["Bash", { command: "ls", description: "git push" }, "ordinary-run"],
  ["Bash", { command: 7 }, "unknown-effect"],
  ["Bash", null, "unknown-effect"],
  ["Read", { file_path: "/project/a" }, "ordinary-read"],
  ["Write", { file_path: "/tmp/a" }, "ordinary-edit"],
  ["MultiEdit", { file_path: "/etc/hosts", edits: [] }, "outside-workspace"],
  ["NotebookEdit", { notebook_path: "/opt/a.ipynb" }, "outside-workspace"],
  ["Glob", { pattern: "**/*.ts" }, "ordinary-read"],
  ["Grep", { pattern: "KEY", glob: ".env*" }, "read-secret"],
  ["WebFetch", { url: "https://packages.example.com/docs" }, "standing-host"],
  ["WebFetch", { url: "https://example.org" }, "new-host"],
  ["WebSearch", { query: "a" }, "other-tool"],
  ["Task", { prompt: "git push" }, "ordinary-run"],
  ["TodoWrite", { todos: [] }, "ordinary-run"],
  ["apply_patch", { command: patch("Add File: a", "Delete File: b") }, "ordinary-edit"],
  [
    "apply_patch",
    { command: patch("Update File: a", "Move to: /etc/a").replaceAll("\n", "\r\n") },
    "outside-workspace",
  ],
  ["apply_patch", { command: "no patch" }, "unknown-effect"],
  ["shell", { command: ["bash", "-lc", "rm data"], workdir: "/opt" }, "outside-workspace"],
  ["exec_command", { cmd: "git push" }, "push"],
  ["colibri_recall", {}, "ordinary-run"],
  ["mcp__colibri__colibri_recall", {}, "ordinary-run"],
  ["mcp__colibri__colibri_approve", {}, "own-state"],
  ["mcp__other__colibri_recall", {}, "other-tool"],
  ["mcp__colibri__colibri_a__b", {}, "other-tool"],
  ["constructor", {}, "other-tool"],
  ["network", { host: "Packages.Example.com.", port: 443 }, "standing-host"],
  ["network", { host: "localhost", port: 80 }, "new-host"],
  ["exec", { argv: ["echo", "$(rm -rf /opt); rm -rf /opt"] }, "ordinary-run"],
  ["exec", { argv: ["rm", "data"], cwd: "/opt" }, "outside-workspace"],
  ["exec", { argv: ["sh", "-c", "rm -r $DIR"], env: { DIR: "build" } }, "ordinary-edit"],
  ["external_mcp", { server: "notes", tool: "add", arguments: {} }, "other-tool"],
  ["node", { node: "laptop", command: "camera.snap", params: {} }, "other-tool"],
])("%s %j: %s", (tool, input, rule) => {
  expect(judgeTool(tool, input).rule).toBe(rule);
});

test("a third party's tool has one key, however it is called", () => {
  const keyOf = (tool, input) => judgeTool(tool, input).effects[0].key;
  expect(keyOf("external_mcp", { server: "notes", tool: "add" })).toBe(keyOf("mcp__notes__add", {}));
});
