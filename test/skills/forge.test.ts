import { expect, test } from "bun:test";
import { DONE, startWith } from "../harnesses/programs.ts";
import { makeRepo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";

const TOKEN = "made-up-forge-token-0123456789";
const read = (input) => ({ tool: "colibri_read_forge", input });

test.each([true, false])("an agent reads its forge, with no token, only with leave: %s", async (leave) => {
  const repo = makeRepo();
  // A stand-in, which says how it was called and lets its token slip.
  const bin = scratch({ gh: '#!/bin/sh\necho "gh $* in $PWD with $GH_TOKEN"\n' });
  const script = [read({ what: "issue", number: 12 }), read({ what: "ci_log", number: "--repo=other" }), DONE];
  const { colibri, lastSent } = await startWith("pi", script, {
    rest: `[repos.shop]\npath = "${repo}"\nread_forge = ${leave}`,
    env: { PATH: `${bin}:${process.env.PATH}`, GH_TOKEN: TOKEN },
  });
  expect(await colibri.finished(colibri.intake({ repo }))).toMatchObject({ status: "done" });
  expect(lastSent().includes(`gh issue view 12 --json=title,state,body,labels,comments in ${repo}`)).toBe(leave);
  expect(lastSent()).not.toMatch(/gh run view|made-up-forge-token/);
});
