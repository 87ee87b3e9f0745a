import { expect, test } from "bun:test";
import { run } from "../../src/ground/host/run.ts";
import { COLIBRI } from "../support/colibri.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { NOMAD, startCluster } from "./cluster.ts";

const POLICY = 'namespace "agents" { capabilities = ["list-jobs", "read-job", "submit-job"] }';

test("a task runs and its job is purged with mutual TLS, and a token that has only the documented rights", async () => {
  const keys = scratch();
  for (const words of ["ca create", "cert create -server", "cert create -cli"]) {
    const made = await run([NOMAD, "tls", ...words.split(" ")], { cwd: keys, env: { HOME: keys } });
    expect(made.exitCode, made.stderr).toBe(0);
  }
  const [ca, cert, key] = ["nomad-agent-ca", "global-cli-nomad", "global-cli-nomad-key"].map(
    (name) => `${keys}/${name}.pem`,
  );
  const [address, root] = ["https://127.0.0.1:4646", crypto.randomUUID()];
  const { gateway, api, cli, startNomad } = await startCluster({
    agent: `acl { enabled = true }
      tls {
        http = true
        verify_https_client = true
        ca_file = "${ca}"
        cert_file = "${keys}/global-server-nomad.pem"
        key_file = "${keys}/global-server-nomad-key.pem"
      }`,
    cliEnv: {
      NOMAD_ADDR: address,
      NOMAD_CACERT: ca,
      NOMAD_CLIENT_CERT: cert,
      NOMAD_CLIENT_KEY: key,
      NOMAD_TOKEN: root,
    },
    nomad: Bun.TOML.stringify({
      command: COLIBRI,
      address,
      namespace: "agents",
      ca_cert: ca,
      client_cert: cert,
      client_key: key,
    }),
  });
  await startNomad(() => until(async () => (await cli(["acl", "bootstrap", "-"], root)).exitCode === 0));
  await cli(["namespace", "apply", "agents"]);
  await cli(["acl", "policy", "apply", "colibri", "-"], POLICY);
  const { SecretID } = JSON.parse((await cli(["acl", "token", "create", "-policy=colibri", "-json"])).stdout);

  const task = await gateway.script(["say: hello"], { agent: "fleet" });
  await until(async () => (await gateway.cli("status")).stdout.includes("403"));
  gateway.env.NOMAD_TOKEN = SecretID;
  await gateway.restart();
  expect(await gateway.finished(task)).toMatchObject({ status: "done", attempts: 1 });
  await until(async () => (await api("jobs?namespace=agents")).length === 0);
}, 120_000);
