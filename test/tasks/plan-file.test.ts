import { expect, test } from "bun:test";
import { join } from "node:path";
import { readPlanFile } from "../../src/faces/cli/commands/tasks/plan-file.ts";
import { readPlan } from "../../src/ground/plans/read.ts";
import { scratch } from "../support/scratch.ts";

const read = async (text, name = "plan") => readPlan({ text, name, locate: (repo) => repo });
const titles = async (text, name) => (await read(text, name)).tasks.map(({ title }) => title);

test("text stays as it is spelled, and numbers are numbers", async () => {
  const plan = `
defaults: { budget_usd: 1.50 }
tasks:
  - &first
    name: 1.10
    title: 2.0 # a remark
    command: [true, 3.10, 010]
    base: 12e45
  - <<: *first
    name: b
    depends-on: 1.10`;
  const shared = { budgetUsd: 1.5, title: "2.0", command: ["true", "3.10", "010"], base: "12e45" };
  expect((await read(plan.replaceAll("\n", "\r"))).tasks).toEqual([
    { ...shared, name: "1.10" },
    { ...shared, name: "b", dependsOn: ["1.10"] },
  ]);
});

test.each([
  ["- title: One\n  title: Two", "line 2: this key is given twice"],
  ["tasks:\n- title: One\ntasks:\n- title: Two", "line 3: this key is given twice"],
  ["- title: One\n- title: Fix issue #12 today", "line 2: # starts a comment, so put the title in quotes"],
  ["- title: One\n---\n- title: Two", "line 2: a plan is one document"],
  ["tasks:\n\t- title: One", "line 2: Tabs"],
  ["Fix the login page", "expected a list of tasks"],
  ["", "expected a list of tasks"],
  ["- name: a", "line 1: title: is missing"],
  ["- title: One\n  budget_usd: lots", 'line 1: budget_usd: expected a number, such as 3.5, not "lots"'],
  ["- title: One\n  verfy: make", '"verfy" is an unknown key. Did you mean verify?'],
  ["- title: One\n  budget: 1\n  budget_usd: 2", "budget and budget_usd mean the same"],
  ["verify: make\ntasks:\n- One", "settings for all of them go under defaults"],
  ["defaults: { key: a }\ntasks:\n- One", "key belongs to one task"],
  ["Here:\n```yaml\n- title: One\n- title: a: b\n```", "line 4: put text that has a colon in quotes"],
  ["```\n- title: One\n```\n```\n- title: Two\n```", "more than one fenced block"],
  ['title,Budget (USD)\nOne,1\nTwo,"1,000"', 'row 3: Budget (USD): expected a number, such as 3.5, not "1,000"'],
  ["Headline,Type\nOne,Task\nTwo,Bug", "expected a list of tasks"],
  ["title,priority\nOne,soon", 'priority: expected high, medium, low or a whole number, not "soon"'],
  ["title,verfy\nOne,make", 'the column "verfy" is unknown. Did you mean verify?'],
  ["title,description\nOne,red, green", "row 2: it has more cells than the header"],
  ['title,description\nOne,"red\nTwo,green', "row 2: a quote is out of place"],
  ["title,description\n,red", "row 2: title: is missing"],
  ["title,verify,verify\nOne,a,b", 'two columns are named "verify"'],
  ["title,description\n", "it holds no task"],
  ['{"title":"a"}\n{"title":"b"\n{"title":"c"}', "line 2: expected one JSON object"],
  ["# Shop\n\nIt sells:\n\n* tea\n* cups", "it has no checklist"],
  [`- [ ] One\n${"- ".repeat(5000)}deep`, "indented by at most"],
  ["[".repeat(1e6), "more than 200 brackets in a row"],
  ["- a\n".repeat(100_001), "at most 100000 lines"],
])("a plan that would be read as less than it says is refused: case %#", async (text, message) => {
  await expect(read(text)).rejects.toThrow(message);
});

const PAGE = { name: "page", title: "Add the page, at last", description: 'List them.\nSay "none".', budgetUsd: 3.5 };
const LINK = { title: "Link to it", dependsOn: ["page"], fromStaging: true, timeoutSeconds: 1800, priority: 1 };
const YAML = `- name: page
  title: Add the page, at last
  description: |-
    List them.
    Say "none".
  budget_usd: "3.5"
- title: Link to it
  depends_on: page
  from-staging: yes
  timeout: 30m
  priority: high`;
const CSV = `id,title,description,budget_usd,depends_on,from_staging,timeout,priority
page,"Add the page, at last","List them.
Say ""none"".",3.5,,,,
,Link to it,,,page,true,30m,1
`;

test.each([
  ["YAML", YAML],
  ["YAML in its fence, among words", `Here is the plan:\n\n\`\`\`yaml\n${YAML}\n\`\`\`\n\nShall I go on?`],
  ["JSON", JSON.stringify({ tasks: [PAGE, LINK] }, null, 2)],
  ["JSON lines", `${JSON.stringify(PAGE)}\n\n${JSON.stringify(LINK)}`],
  ["CSV", CSV],
  ["CSV with a mark and CRLF", `\ufeff${CSV.replaceAll("\n", "\r\n")}`],
  [
    "a German spreadsheet with a caption",
    `sep=;\nTonight;;\n;;\nID;Title ;Notes;Budget (USD);Depends on;From staging;Timeout;Priority;\npage;Add the page, at last;"List them.\nSay ""none"".";3,50 $;;;;;\n;;;;;;;;\n;Link to it;;;page;TRUE;30 min;High;\n`,
  ],
  [
    "cells pasted with tabs",
    `id\ttask\tbody\tbudget\tneeds\tfromStaging\ttimeout_seconds\tpriority\npage\tAdd the page, at last\t"List them.\nSay ""none""."\t$3.50\n\tLink to it\t\t\tpage\tx\t1800\t1`,
  ],
])("%s gives the same tasks", async (_, text) => {
  const { once: _once, ...plan } = await read(text);
  expect(plan).toEqual({ tasks: [PAGE, LINK], leftOut: [] });
});

test("a checklist's open boxes are its tasks, and it says what it left out", async () => {
  const list = `---
verify: npm test
tags: [shop]
---
# Tonight

Some thoughts first.

- [x] Add the table
- [ ] Add the page for #12: \`/invoices\`
  List them.
  - [ ] with a filter
- Billing
    * [ ] Round to cents
    * [ ] ~~Round to dollars~~
- Ask about tax

\`\`\`md
- [ ] an example
\`\`\`
<!-- - [ ] not yet -->

1. [ ] Numbered

-[] Mistyped
• [ ]\u00a0Pasted
`;
  const { tasks, leftOut } = await read(list, "TODO.md");
  expect(tasks).toEqual([
    { title: "Add the page for #12: `/invoices`", description: "List them.\n- [ ] with a filter", verify: "npm test" },
    ...["Round to cents", "Numbered", "Mistyped", "Pasted"].map((title) => ({ title, verify: "npm test" })),
  ]);
  expect(leftOut).toEqual([
    'Left out, as ticked or struck out: "Add the table", "~~Round to dollars~~".',
    'Left out, as without a box: "Ask about tax".',
  ]);
});

test.each([
  ["- One\n- Two", "plan"],
  ["# Tonight\n\n1. One\n2. Two", "plan"],
  ["* One\n* Two", "list.md"],
  ["- [ ] One\n- [ ] Two", "plan.yaml"],
  ["[ ] One\n[ ] Two", "plan"],
  ["title\nOne\nTwo", "plan"],
  ["Name,Owner\nOne,a\nTwo,b", "board.csv"],
  ["| Title | Done |\n|---|:---:|\n| One | |\n| Old | x |\n| Two | no |", "list.md"],
  ["- title: One\n  description: |\n    - [ ] a step\n    ```sh\n    make\n    ```\n- title: Two", "plan"],
  ['title,description\nOne,"- [ ] a step\n```\nmake\n```"\nTwo,', "plan"],
  ['// Tonight\n["One", " Two "]', "plan.jsonl"],
  ["- [ ] One\n\n# Later\n\n    - [ ] Two", "plan"],
  ["\x1b[32m- [ ] One\x1b[0m\n- [ ] Two", "plan"],
  ["tasks:\u00a0\n- title:\u00a0One\n- Two", "plan"],
  ["Issue Type,Issue key,Summary,Labels\nBug,AB-1,One,\nTask,AB-2,Two,agent", "Jira.csv"],
  ["Summary,Status,Priority,Status Category\nOne,New,Major,To Do\nOld,Live,Blocker,Done\nTwo,New,Minor,", "Jira.csv"],
  ["Card ID,Card Name,Labels,Archived\n1,One,Bug,false\n2,Two,Task,false\n3,Old,,true", "Trello.csv"],
  ["Task name,Status,Summary\nOne,Not started,Words\nOld,Archived,\nTwo,,\n,Not started,", "Notion.csv"],
  ["Name,Summary,Status,Done\nOne,Words,Doing,No\nOld,,Doing,Yes\nOlder,,✅ Done,\nTwo,,Not done,", "Notion.csv"],
  ["Task ID,Completed At,Name\n1,,One\n2,2027-01-02,Old\n3,,Two", "Asana.csv"],
  ["Title,Status,Priority\nOne,Todo,No priority\nOld,Duplicate,High\nTwo,Todo,🏔 High", "Linear.csv"],
  ["To do,,1/3 completed\n,,\n✓,Date,Task\nTRUE,7/9,Old\nFALSE,,One\nFALSE,,Two\nFALSE,,", "Sheets.csv"],
  ["Exported,today\ntitle,notes\nOne,\nTwo,", "Excel.csv"],
  ["> [!todo] Later\n> - [ ] One\n\n%%\n- [ ] Never\n%%\n- [ ] Two", "Obsidian.md"],
  ["- [ ]  One\n\n<aside>\n💡\n- [ ]  Two\n</aside>", "Notion.md"],
  ["- [ ] One\n<details><summary>More</summary>\n- [ ] Two\n</details>\n\n<!--\n- [ ] Never\n-->", "GitHub.md"],
  ["1. [ ] One\n\nAnd then:\n2. [ ] Two", "plan"],
  ["- [ ] One\n- [ ] Two\n\n```yaml\n- name: build\n```", "plan"],
  ["Task\n\n- [ ] One\n- [x] Old\n- [ ] Two", "plan"],
])("%j in %s is two tasks", async (text, name) => {
  expect(await titles(text, name)).toEqual(["One", "Two"]);
});

test("a table's finished rows and foreign columns are named and left out", async () => {
  expect(await read("Summary,Assignee,Status,command\nOne,a,Done,\nTwo,b,To do,make all")).toEqual({
    tasks: [{ title: "Two", command: ["sh", "-c", "make all"] }],
    once: true,
    leftOut: ['Left out, as done: "One".', 'Left out, as columns that Colibri does not use: "Assignee".'],
  });
});

test("a Markdown table's cell keeps an escaped bar", async () => {
  expect(await titles("| Title |\n|---|\n| Allow a \\| b |")).toEqual(["Allow a | b"]);
});

test("a GitHub project's own columns are no settings, and nothing waits for a finished row", async () => {
  const project = "Title\tURL\tReviewers\tRepository\tPriority\nOne\thttps://example.com/o/r/issues/1\ta\to/r\tP1";
  expect((await read(project)).tasks).toEqual([{ title: "One", priority: 1 }]);
  const { tasks } = await read('id,title,status,needs\na,Old,Done,\nb,One,,a\nc,Two,,"a, b"');
  expect(tasks.map(({ dependsOn }) => dependsOn)).toEqual([undefined, ["b"]]);
});

test.each([
  ["- One\n```yaml\n- title: Two\n```", 'Left out, as outside the fence: "One".'],
  ["- [ ] Two\n\n| Title |\n|---|\n| One |", 'Left out, as without a box: "One".'],
  ["title,owner\nTwo,\n,me", 'Left out, as without a title: "row 3".'],
])("what may be a task in %j is not dropped without a word", async (text, sentence) => {
  expect((await read(text)).leftOut).toContain(sentence);
});

test("a file is read as a spreadsheet's Unicode text, and refused where its letters would be lost", async () => {
  const folder = scratch({
    "wide.txt": Buffer.from("\ufefftitle\r\nCafé\r\n", "utf16le"),
    "old.csv": Buffer.from("title\r\nCafé\r\n", "latin1"),
  });
  expect(await readPlanFile(join(folder, "wide.txt"), {})).toEqual({ tasks: [{ title: "Café" }], once: true });
  await expect(readPlanFile(join(folder, "old.csv"), {})).rejects.toThrow("save it as CSV UTF-8");
});
