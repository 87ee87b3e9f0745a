import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { secretsInText } from "../../src/ground/host/secret-values.ts";
import { answerNext } from "../gate/support.ts";
import { startColibri } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { commitOn } from "../work/morning.ts";

const SECRET = "planted-7f3k9q2m";
const RANDOM = "9f2c4e7a1b8d3f6c0e5a7b9d2c4f6e8a";

test.each([
  [".env", `API_KEY=${SECRET}`, SECRET],
  [".env", `\ufeffexport DB_PASSWORD="${SECRET}" # mine\r\n`, SECRET],
  [".env", `# OLD_TOKEN='${SECRET}'`, SECRET],
  [".env", "SMTP_PASS=grünes-Pferd", "grünes-Pferd"],
  [".env", `DATABASE_URL=postgres://app:${SECRET}@db.internal/app`, SECRET],
  [".env.local", `SENTRY_DSN=https://${RANDOM}@errors.example/1`, RANDOM],
  ["config/master.key", RANDOM, RANDOM],
  ["id.pem", `-----BEGIN PRIVATE KEY-----\n${RANDOM}==\n-----END PRIVATE KEY-----`, RANDOM],
  ["local.json", `{"db":{"host":"db.internal","password":"${SECRET}"}}`, SECRET],
  ["database.yml", `test:\n  password: ${SECRET}\n`, SECRET],
  [".netrc", `machine example login me password ${SECRET}`, SECRET],
  ["settings.xml", `<server><username>deployment</username><password>${SECRET}</password></server>`, SECRET],
  [".npmrc", `//registry.example/:_authToken=${SECRET}`, SECRET],
  ["compose.override.yml", `  - "POSTGRES_PASSWORD=${SECRET}"`, SECRET],
  ["compose.override.yml", `  - JWT_SECRET=\${JWT_SECRET:-${SECRET}}`, SECRET],
  ["appsettings.json", `{"Db":"Server=db;User Id=sa;Password=${SECRET};Encrypt=true"}`, SECRET],
  [".env", `DB=jdbc:postgresql://db/shop?user=app&password=${SECRET}&ssl=true`, SECRET],
  [".env", "DATABASE_URL=postgres://app:plan%40ted-9f3k@db/app", "plan@ted-9f3k"],
  [".env", `# Token: from the console, where API_KEY=${SECRET} was made`, SECRET],
  ["local.js", `export default { token: process.env.TOKEN, apiKey: "${SECRET}" };`, SECRET],
])("%s has a secret in %j", (path, text, secret) => {
  expect([...new Set([...secretsInText(path, text).keys()].map(decodeURIComponent))]).toEqual([secret]);
});

test("ordinary settings are not secrets", () => {
  const text = `DEBUG=true\nHOST=localhost\nNODE_ENV=development\nAPI_URL=https://api.example.com/v1/customers
DATABASE_URL=postgres://postgres:postgres@localhost:5432/shop_development\nDB_PASSWORD=password123\nJWT_SECRET=change-me-in-production
OPENAI_API_KEY=your-api-key-here\nMODEL=claude-sonnet-4-5-20250929\nTOKEN_URL=https://auth.example.com/token\nCACHE_KEY=shop-products
GOOGLE_APPLICATION_CREDENTIALS=./service-account.json\nSECRET=\${OTHER_SECRET}\nNEXT_PUBLIC_KEY=${RANDOM}\nCLIENT_ID=${RANDOM}
BUCKET=MyCompanyUploadsBucket2024\nSTRIPE_KEY=sk_test_${"x".repeat(24)}`;
  expect(secretsInText(".env", text)).toEqual(new Map());
  expect(secretsInText("fixtures/orders.json", `{"key": "shipping-address", "hash": "${RANDOM}"}`)).toEqual(new Map());
});

test.each([
  ["config/local.js", "module.exports = {\n  apiKey: process.env.API_KEY,\n  password: settings.dbPassword,\n};"],
  ["local_settings.py", 'SECRET_KEY = base.SECRET_KEY\nAUTHORIZATION = f"Bearer {token}"'],
  [".env", "# Token: generate one in the console\n# Password: optional\nJWT_SECRET=your-strong-password-here"],
  [".env", "RABBITMQ_PASSWORD=rabbitmq\nPOSTGRES_PASSWORD=keycloak\nPOSTGRES_USER=keycloak"],
  [".env", "DATABASE_URL=mysql://wordpress:wordpress@db/blog"],
])("%s has no secret in %j", (path, text) => {
  expect(secretsInText(path, text)).toEqual(new Map());
});

async function withSecret(files, more = "") {
  const repo = makeRepo(files);
  writeFiles(repo, { ".env": `API_KEY=${SECRET}\n${more}` });
  const colibri = await startColibri({ config: `repos.app = { path = "${repo}", copy = [".env"], verify = "true" }` });
  const stored = () => git(repo, "cat-file", "--batch-all-objects", "--batch");
  return { colibri, repo, stored };
}

test("a pasted secret reaches no branch, and its work is not ready", async () => {
  const { colibri, repo, stored } = await withSecret();
  const steps = `. ./.env; echo "key = $API_KEY" > a.txt; printf '\\0%s' $API_KEY > b.dat; touch "c-$API_KEY"`;
  const task = await colibri.shell(steps, { repo });
  expect(task).toMatchObject({ status: "failed", reason: "blocked", ready: false });
  expect(task.detail).toContain("API_KEY in a.txt, API_KEY in b.dat, API_KEY in c-");
  expect(git(repo, "show", `${task.branch}:a.txt`)).toBe("key = COLIBRI_WITHHELD_API_KEY");
  expect(readFileSync(join(task.workspace, "a.txt"), "utf8")).toBe(`key = ${SECRET}\n`);
  expect(stored()).not.toContain(SECRET);
});

test("a secret stays out of unfinished work, history, stashes and side branches", async () => {
  const { colibri, repo, stored } = await withSecret();
  const steps = [
    ". ./.env; git switch -qc side; echo $API_KEY > a; git add a; git commit -qm Side; git switch -q -",
    "echo $API_KEY > b; git add b; git stash -q",
    'touch c; git add c; git commit -qm "Use $API_KEY"; echo $API_KEY > d; git add d; exit 1',
  ];
  const task = await colibri.shell(steps.join("; "), { repo });
  expect(task).toMatchObject({ reason: "exit_code", changes: { paths: ["c", "d"] } });
  expect(stored()).not.toContain(SECRET);
  const [mirror] = new Bun.Glob("mirrors/*").scanSync({ cwd: colibri.home, onlyFiles: false, absolute: true });
  expect(git(mirror, "cat-file", "--batch-all-objects", "--batch")).not.toContain(SECRET);
});

test("an agent is sent back to take a secret out, and its words lose it too", async () => {
  const { colibri, repo, stored } = await withSecret();
  const steps = [
    `write: a.txt ${SECRET}`,
    "---",
    "write: a.txt from the environment",
    `end: finished It was ${SECRET}.\\nCommit message: Drop ${SECRET}`,
  ];
  const task = await colibri.finished(colibri.script(steps, { repo, title: "Use the key" }));
  expect(task).toMatchObject({
    ready: true,
    attempts: 2,
    revision: { summary: "It was [secret].", message: "Drop [secret]" },
  });
  expect(stored()).not.toContain(SECRET);
});

test("ordinary values, and those that the repository has, may be used", async () => {
  const more = "HOST=localhost\nTEST_TOKEN=shared-4k2j8x\nDB_PASSWORD=sh@red-4k2j\n";
  const { colibri, repo } = await withSecret({ ".env.example": more }, more);
  const task = await colibri.shell(
    '. ./.env; echo $HOST $TEST_TOKEN sh%40red-4k2j > a; git add a; git commit -qm "Use $TEST_TOKEN"',
    { repo },
  );
  expect(task).toMatchObject({ ready: true, revision: { message: "Use shared-4k2j8x" } });
  expect(git(repo, "show", `${task.branch}:a`)).toBe("localhost shared-4k2j8x sh%40red-4k2j");
});

test("a secret is found among many files and beside a large one, and the operator can let it through", async () => {
  const { colibri, repo } = await withSecret();
  const steps =
    ". ./.env; for n in $(seq 250); do echo $n > f$n; done; truncate -s 33M large; echo $API_KEY | tee f150 > z";
  const task = await colibri.shell(steps, { repo });
  expect(task.detail).toContain("files: API_KEY in f150, API_KEY in z.");
  commitOn(repo, task.branch, { f150: SECRET, z: SECRET });
  await colibri.reaches(task, { ready: true });
});

test("an approved push goes out only without a secret", async () => {
  const { colibri, repo } = await withSecret();
  const remote = scratch();
  git(remote, "init", "--quiet", "--bare");
  git(repo, "remote", "add", "origin", remote);
  for (const [branch, text] of Object.entries({ clean: "nothing", leaky: SECRET })) {
    const push = `run: git add . && git commit -qm Add && git push origin HEAD:${branch}`;
    const task = await colibri.script([`write: a.txt ${text}`, push], { repo, title: "Push", maxAttempts: 1 });
    await answerNext(colibri, "approve");
    await colibri.finished(task);
    expect((await colibri.output(task.id)).includes("Nothing was pushed")).toBe(text === SECRET);
  }
  expect(git(remote, "branch", "--format=%(refname:short)")).toBe("clean");
});
