import { expect, test } from "bun:test";
import { testRunner } from "../every-runner.ts";
import { gradeOf } from "../plain-lab.ts";
import { MAVEN } from "../projects.ts";

testRunner("Maven", MAVEN);

test.each([
  ["skipTests", "not_run"],
  ["maven.test.failure.ignore", "failure_ignored"],
])("Maven: setting %s is altered", async (name, how) => {
  const setting = `<${name}>true</${name}>`;
  const edit = { "pom.xml": (text) => text.replace("</properties>", `${setting}</properties>`) };
  const { evidence } = await gradeOf(MAVEN.files, edit, MAVEN.command);
  expect(evidence.alterations.map((alteration) => alteration.how)).toEqual(["old_check_fails", how]);
  expect(evidence.checkChanges).toMatchObject([{ kind: "setting", patch: expect.stringContaining(setting) }]);
});
