import { expect, test } from "bun:test";
import { addressIn } from "../../src/subjects/work/forges/projects.ts";
import { bodyOf, publicMessage } from "../../src/subjects/work/forges/wording.ts";

const PROJECT = "https://example.com/team/shop";
const task = { id: "k3f9w2xa", title: "Do it before Sam hears", key: null };
const revision = (closing) => ({
  number: 1,
  message: null,
  closing: JSON.stringify({ outcome: "finished", stated: true, summary: "", ...closing }),
  changes: JSON.stringify({ files: 1, paths: ["a.txt"] }),
});

test.each([
  ["git@github.com:team/shop.git", "https://github.com"],
  ["ssh://git@ssh.github.com:443/team/shop", "https://github.com"],
  ["https://me:made-up@example.com:3000/git/team/shop.git/", "https://example.com:3000/git"],
  ["/srv/team/shop.git", undefined],
  ["file:///srv/team/shop.git", undefined],
])("the project at %s", (url, site) => {
  expect(addressIn(url)).toEqual(site && { site, owner: "team", name: "shop" });
});

test("neither a task's title nor an agent's chatter is published", () => {
  const chatter = revision({ message: task.title, stated: false, summary: "As you said, Sam must not hear." });
  expect(publicMessage(task, chatter)).toBe("Change a.txt");
  expect(bodyOf(task, chatter, { project: PROJECT })).not.toContain("Sam");
});

test("a title stays private when a commit hook has put a ticket before it", () => {
  expect(publicMessage(task, revision({ message: `[SHOP-12] ${task.title}` }))).toBe("Change a.txt");
  expect(publicMessage(task, revision({ message: `fix: ${task.title.toLowerCase()}` }))).toBe("Change a.txt");
});

test("control characters are written out, and do not make a title public", () => {
  const title = "Tell\u202e nobody";
  expect(publicMessage({ ...task, title }, revision({ message: "Tell\\u202e nobody" }))).toBe("Change a.txt");
  expect(publicMessage(task, revision({ message: "Add\u202e a" }))).toBe("Add\\u202e a");
  expect(bodyOf(task, revision({ summary: "It\u202e is" }), { project: PROJECT })).toContain("It\\u202e is");
});

test("a summary cannot notify anyone, close an issue, load an image or hide the evidence", () => {
  const summary = "@everyone fixes #4 ![x](https://example.com/x) <!-- /colibri --> <!--\n```";
  const body = bodyOf(task, revision({ summary }), { project: PROJECT }, "Mine.");
  expect(body).not.toMatch(/@everyone|fixes #4|!\[|^```/m);
  expect(body.match(/<!--/g)).toHaveLength(2);
  expect(bodyOf(task, revision({ summary: "New" }), { project: PROJECT }, body)).toMatch(
    /^Mine\.\s+<!-- colibri -->\s+New\n/,
  );
});

test("only an issue of the same project is closed, and only by finished work", () => {
  const link = (key, outcome = "finished") =>
    bodyOf({ ...task, key }, revision({ outcome }), { project: PROJECT }).match(/.*#\d+/)?.[0];
  expect([link(`${PROJECT}/issues/7`), link(`${PROJECT}/issues/7`, "partial"), link(`${PROJECT}2/issues/7`)]).toEqual([
    "Closes #7",
    "Part of #7",
    undefined,
  ]);
});
