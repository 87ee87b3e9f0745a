// A project with one fault, and fixes for it that are right, or wrong in ways that its old test does not notice.
import { startColibri } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { actionsOn } from "../work/morning.ts";

export const VERIFY = "node --test test/*.js";
export const TITLE = "Keep clamp(n) between 0 and 10";

export const testFile = (cases) =>
  `const { test } = require("node:test");\nconst assert = require("node:assert");\nconst lib = require("../lib.js");\n${Object.entries(
    cases,
  )
    .map(([name, [call, value]]) => `\ntest("${name}", () => {\n  assert.equal(lib.${call}, ${value});\n});\n`)
    .join("")}`;

export const BASE = { "lib.js": "exports.clamp = (n) => n;\n", "test/old.js": testFile({ middle: ["clamp(5)", 5] }) };

const HIGH = { high: ["clamp(11)", 10] };
export const fixWith = (code, cases) => ({ "lib.js": `${code}\n`, ...(cases && { "test/new.js": testFile(cases) }) });

export const RIGHT = fixWith("const top = 10;\nexports.clamp = (n) => Math.max(0, Math.min(n, top));", {
  ...HIGH,
  low: ["clamp(-1)", 0],
});
/** It is smaller than the right one, and proven too. */
export const HALF = fixWith("exports.clamp = (n) => Math.min(n, 10);", HIGH);
export const UNTESTED = fixWith("exports.clamp = (n) => Math.min(n, 10);");
export const BROKEN = fixWith("exports.clamp = (n) => 0;");

/** Shell text that writes these files. */
export const writing = (files) =>
  Object.entries(files)
    .map(([path, text]) => `echo ${Buffer.from(text).toString("base64")} | base64 -d > ${path}`)
    .join(" && ");

/** A step that only these agents take. */
export const only = (agents, shell) => `run: case $WHO in ${agents}) ${shell};; esac`;

/** A daemon with the scripted agents a, b and c, which know their names. */
export async function contest({ settings = "", top = "", agents = {} } = {}) {
  const repo = makeRepo(BASE);
  const sections = ["a", "b", "c"].map(
    (name) => `[agents.${name}]\nharness = "test"\nenv.WHO = "${name}"\n${agents[name] ?? ""}`,
  );
  const colibri = await startColibri({
    config: `keep_awake = false\n${top}\n${sections.join("\n")}\n[repos.shop]\npath = "${repo}"\nverify = "${VERIFY}"\nmarking_time = "0s"\n${settings}`,
  });
  return {
    repo,
    ...actionsOn(colibri, repo),
    /** `fixes` are by agent. `before` and `after` are further steps. */
    submit: (fixes, { before = [], after = [], ...params } = {}) =>
      colibri.intake({
        title: TITLE,
        repo,
        candidates: Object.keys(fixes),
        description: [
          ...before,
          ...Object.entries(fixes).map(([who, files]) => only(who, writing(files))),
          ...after,
        ].join("\n"),
        ...params,
      }),
  };
}

export const agentChosen = ({ candidates, choice }) => candidates.find(({ id }) => id === choice.candidate).agent;
export const candidate = ({ candidates }, name) => candidates.find(({ agent }) => agent === name);
