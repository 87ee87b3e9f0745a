import { expect, test } from "bun:test";
import { destinationsOf } from "../../src/processes/runner/gate/destinations.ts";
import { startColibri } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { answerNext, decisionsOf, openApprovals, website } from "./support.ts";

/** The sandbox's own loopback is exempt from the proxy, and the test's server is on the host's. */
const CURL = "curl -sS --noproxy ''";
const ALLOWED = '[gate]\nallow_hosts = ["127.0.0.1"]\n';
const NO_WAIT = '[approvals]\nhost_wait = "1ms"\n';
const notesOf = async (colibri, task) =>
  (await colibri.events(task.id)).filter(({ type }) => type === "note").map(({ text }) => text);

test("a standing host is reached by plain HTTP and by CONNECT, with large bodies intact, and asked about once", async () => {
  const site = website();
  const colibri = await startColibri({ config: ALLOWED });
  const task = await colibri.shell(`set -e; head -c 5000000 /dev/urandom > sent
    ${CURL} -H 'Host: other.example' -H 'Proxy-Authorization: Basic eA==' '${site.url}/a?b=c'
    ${CURL} --data-binary @sent ${site.url} | cmp - sent
    ${CURL} --proxytunnel --data-binary @sent ${site.url} | cmp - sent`);
  expect(task).toMatchObject({ status: "done", output: "the page\n" });
  expect(site.requests[0].url).toBe(`${site.url}/a?b=c`);
  expect(site.requests[0].headers).not.toHaveProperty("proxy-authorization");
  expect(await decisionsOf(colibri, task)).toEqual(["allow standing-host"]);
});

test("any other host is refused with a note, and cannot be reached around the proxy", async () => {
  const site = website();
  const colibri = await startColibri({ config: NO_WAIT });
  const task = await colibri.shell(
    `${CURL} ${site.url}; ${CURL} --proxytunnel ${site.url}; curl -sS ${site.url}; true`,
  );
  expect(site.requests).toEqual([]);
  expect(task.status).toBe("done");
  expect(task.output).toContain("needs a grant");
  expect(await notesOf(colibri, task)).toEqual([expect.stringContaining(`127.0.0.1:${site.port}`)]);
  expect((await colibri.call("approval.list")).approvals).toEqual([]);
});

test("npm's update check troubles no one", async () => {
  const colibri = await startColibri();
  const repo = makeRepo({ "package.json": JSON.stringify({ scripts: { test: "sleep 1" } }) });
  const task = await colibri.shell("npm test", { repo });
  expect(task.status).toBe("done");
  expect(await decisionsOf(colibri, task)).toEqual([]);
});

test("a held connection goes on when its host is approved", async () => {
  const site = website();
  const colibri = await startColibri();
  const running = colibri.shell(`${CURL} ${site.url}`);
  expect(await answerNext(colibri, "approve")).toMatchObject({ kind: "host", summary: `127.0.0.1:${site.port}` });
  expect(await running).toMatchObject({ status: "done", output: "the page\n" });
});

test("a setup that failed for want of a host leaves its approval open for a retry, whose check may use it too", async () => {
  const site = website();
  const repo = makeRepo();
  const fetch = JSON.stringify(`${CURL} --fail ${site.url}`);
  const colibri = await startColibri({
    config: `${NO_WAIT}[repos.shop]\npath = "${repo}"\nsetup = ${fetch}\nverify = ${fetch}`,
  });
  const task = await colibri.finished(colibri.script(["write: a.txt one"], { repo }));
  expect(task).toMatchObject({ status: "failed", reason: "setup_failed" });
  await answerNext(colibri, "approve");
  await colibri.call("task.retry", { id: task.id });
  expect(await colibri.finished(task)).toMatchObject({ status: "done", result: "checked" });
  // Setup, the check on the base, and the check on the work.
  expect(site.requests).toHaveLength(3);
});

test("an allowed name does not lead to loopback until that is granted too", async () => {
  const site = website();
  const colibri = await startColibri({ config: '[gate]\nallow_hosts = ["localhost"]' });
  const running = colibri.shell(`${CURL} http://localhost:${site.port}`);
  expect(await openApprovals(colibri)).toMatchObject([{ summary: `127.0.0.1:${site.port}` }]);
  await answerNext(colibri, "deny");
  expect((await running).output).toContain("not a public address");
  expect(site.requests).toEqual([]);
});

const only =
  (...allowed) =>
  async (host) =>
    allowed.includes(host) ? undefined : "No grant.";

// The resolver is a stub, and nothing here connects.
test.each([
  ...["127.0.0.1", "0.0.0.0", "10.1.2.3", "172.31.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "224.0.0.1"],
  ...["::1", "::", "fe80::1", "fd00::1", "::ffff:10.0.0.1", "::ffff:7f00:1", "64:ff9b::a00:1", "2002:a00:1::"],
])("a granted name that resolves to %s needs a grant for that too", async (address) => {
  const resolve = async () => [address];
  expect(await destinationsOf("a.example", 443, only("a.example"), resolve)).toHaveProperty("refusal");
  expect(await destinationsOf("a.example", 443, only("a.example", address), resolve)).toEqual({ addresses: [address] });
});

test("only a name's public addresses are used, and a refused name is never looked up", async () => {
  const asked = [];
  const resolve = async (name) => asked.push(name) && ["2001:db8::1", "10.0.0.1", "203.0.113.7"];
  expect(await destinationsOf("a.example", 443, only("a.example"), resolve)).toEqual({
    addresses: ["203.0.113.7", "2001:db8::1"],
  });
  expect(await destinationsOf("b.example", 443, only("a.example"), resolve)).toEqual({ refusal: "No grant." });
  expect(asked).toEqual(["a.example"]);
});

test("the doctor names a host that setup needs, and how to allow it", async () => {
  const site = website();
  const repo = makeRepo();
  const colibri = await startColibri({
    config: `[repos.shop]\npath = "${repo}"\nsetup = ${JSON.stringify(`${CURL} --fail ${site.url}`)}`,
  });
  const { stdout, code } = await colibri.cli("doctor", "--repo", repo);
  expect(stdout).toContain(`It needs to reach 127.0.0.1:${site.port}. To let it, add that to \`allow_hosts\``);
  expect(code).toBe(1);
});
