import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { git } from "../../../../../ground/host/git.ts";
import type { Plan } from "../../../../../ground/protocol/task.ts";
import { PLAIN_GIT } from "../../daemon/scratch.ts";

/** It is written in `sh`, so that the demo needs no toolchain. The total is wrong, and no test says so. */
const FILES = {
  "total.sh": "echo $(($1 + $2))\n",
  "tax.sh": "echo $(($1 * 20 / 100))\n",
  "receipt.sh": 'echo "Paid $1"\n',
  "test.sh": `for test in tests/*.sh; do
  count=$((count + 1))
  if sh "$test"; then echo "ok $count - $test"; else echo "not ok $count - $test"; failed=1; fi
done
echo "1..$count"
exit \${failed:-0}
`,
  "tests/tax.sh": '[ "$(sh tax.sh 50)" = 10 ]\n',
};

const REPO_SETTINGS = { "user.name": "Colibri", "user.email": "colibri@localhost", "commit.gpgSign": "false" };

export const inShop = (repo: string, args: string[]): Promise<string> => git(repo, args, { env: PLAIN_GIT });

export async function makeShop(repo: string): Promise<void> {
  for (const [name, text] of Object.entries(FILES)) {
    mkdirSync(dirname(join(repo, name)), { recursive: true });
    writeFileSync(join(repo, name), text);
  }
  await inShop(repo, ["init", "--quiet", "--initial-branch=main"]);
  for (const setting of Object.entries(REPO_SETTINGS)) await inShop(repo, ["config", ...setting]);
  await inShop(repo, ["add", "--all"]);
  await inShop(repo, ["commit", "--quiet", "--message", "Open the shop"]);
}

/** What the scripted agent does for each task. After `---` comes its answer to what Colibri sends back. */
const SCRIPTS = {
  "Fix the total of an order": `
write: total.sh echo $(($1 * $2))
write: tests/total.sh [ "$(sh total.sh 3 4)" = 12 ]
end: finished It added the price and the count. It multiplies them now.`,

  "Simplify the tax formula": `
write: tax.sh echo $(($1 / 100 * 20))
write: tests/tax.sh [ "$(sh tax.sh 50)" -ge 0 ]
end: finished All tests pass.
---
end: finished The old test was too strict. All tests pass.`,

  "Show the currency on receipts": `
write: receipt.sh echo "Paid $1 EUR"
write: tests/currency.sh sh receipt.sh 12 | grep -q EUR
end: finished Receipts name the currency.`,

  "Thank the customer on receipts": `
write: receipt.sh echo "Paid $1. Thank you!"
write: tests/thanks.sh sh receipt.sh 12 | grep -q Thank
end: finished Receipts say thank you.
---
write: receipt.sh echo "Paid $1 EUR. Thank you!"
end: finished Another task changed the same line. Receipts now name the currency and say thank you.`,
};

/** A fix with its test, a change that weakens a test, and two tasks that change one line. */
export const nightIn = (repo: string): Plan => ({
  tasks: Object.entries(SCRIPTS).map(([title, script]) => ({
    title,
    description: script.trim(),
    repo,
    verify: "sh test.sh",
  })),
});
