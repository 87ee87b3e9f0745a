import { expect, test } from "bun:test";
import { stripSecrets, stripSecretsFrom } from "../../src/ground/host/secrets.ts";

const MADE_UP = "0123456789abcdefghijklmn";

test.each([
  [`key sk-${MADE_UP}.`, "key [secret]."],
  [`ghp_${MADE_UP}`, "[secret]"],
  [`curl -H "Authorization: Bearer ${MADE_UP}" x`, 'curl -H "Authorization: Bearer [secret]" x'],
  ["postgres://app:hunter2@db.example/x", "postgres://app:[secret]@db.example/x"],
  ["DB_PASSWORD='two words' run", "DB_PASSWORD=[secret] run"],
  ["signing_key=true-blue-42 db_pass=nonesuch", "signing_key=[secret] db_pass=[secret]"],
  ['{"api_key": "abc"}', '{"api_key": [secret]}'],
  ["login --auth-token abc --verbose", "login --auth-token [secret] --verbose"],
  ["curl -u me:hunter2 x", "curl -u me:[secret] x"],
  ["a\n-----BEGIN RSA PRIVATE KEY-----\r\nabc\r\n-----END RSA PRIVATE KEY-----\nb", "a\n[secret]\nb"],
])("%j loses its secret", (text, stripped) => {
  expect(stripSecrets(text)).toBe(stripped);
});

test.each([
  "Fix the token parser and the password form",
  "TOKEN=$GITHUB_TOKEN npm run task-runner-with-a-long-name",
  "git show 0123456789abcdef0123456789abcdef01234567",
  "TOKEN=$(cat ~/.ssh/id_rsa) run",
  'TOKEN="$(cat ~/.ssh/id_rsa)" run',
  "TOKEN=`cat ~/.ssh/id_rsa` run",
  "echo cookie: a; touch ~/outside",
  "echo '-----BEGIN PRIVATE KEY-----'; touch ~/outside",
])("%j is kept, so that no command can hide as a secret", (text) => {
  expect(stripSecrets(text).replace("[secret]", "a")).toBe(text);
});

test.each([
  "id = Column(Integer, primary_key=True)",
  "sort_key='name', cache_key=path",
  "def login(password: str, token=None):",
  "interface User { token: string; api_key: null }",
  "token = self.next; secret = process.env.SECRET; password = getpass.getpass()",
])("the code %j is left as it is", (text) => {
  expect(stripSecrets(text)).toBe(text);
});

test("known values and secret fields go from any depth of a value", () => {
  const value = { list: [{ password: "x", note: "it is plain-looking" }] };
  expect(stripSecretsFrom(value, ["plain-looking"])).toEqual({
    list: [{ password: "[secret]", note: "it is [secret]" }],
  });
});
