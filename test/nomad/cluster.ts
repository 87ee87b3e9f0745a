import { join } from "node:path";
import { run } from "../../src/ground/host/run.ts";
import { startGateway } from "../gateway/gateway.ts";
import { makeNetwork } from "../nodes/network.ts";
import { background } from "../nodes/node.ts";
import { COLIBRI } from "../support/colibri.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { until } from "../support/until.ts";

export const NOMAD = Bun.which("nomad", {
  PATH: `${join(import.meta.dir, "node_modules/nomad/bin")}:${process.env.PATH}`,
});

/** It looks for nothing outside itself: no update, cloud metadata, Consul, Vault or Docker. */
const agentConfig = (data) => `
data_dir = "${data}"
disable_update_check = true
consul {
  auto_advertise = false
  server_auto_join = false
  client_auto_join = false
}
client {
  cpu_total_compute = 4000
  memory_total_mb = 8192
  options = {
    "fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"
    "driver.allowlist" = "raw_exec"
  }
  meta { colibri_capabilities = "gpu,cuda" }
}`;

/**
 * `nomad agent -dev` and a gateway, on the loopback of a network of their own. `nomad` holds lines of that table,
 * `agent` lines of Nomad's own config, and `cliEnv` what its CLI then needs.
 */
export async function startCluster({
  config = "",
  nomad = `command = "${COLIBRI}"`,
  files = {},
  agent = "",
  cliEnv = {},
  ...options
} = {}) {
  if (!NOMAD) throw new Error("Nomad is not installed. Run: CI=true test/nomad/install");
  const { wrapper } = await makeNetwork();
  const home = scratch(files);
  const env = { PATH: process.env.PATH, HOME: scratch(), ...cliEnv };
  writeFiles(home, { "agent.hcl": `${agentConfig(join(home, "data"))}\n${agent}` });
  const api = async (path, method = "GET") => {
    const child = Bun.spawn([...wrapper, NOMAD, "operator", "api", "-X", method, `/v1/${path}`], {
      env,
      stdin: "ignore",
      stderr: "ignore",
    });
    return child.stdout.json().catch(() => undefined);
  };
  const startNomad = async (prepare = () => {}) => {
    // What it mounts for its allocations goes away with it.
    background([...wrapper, "unshare", "--mount", NOMAD, "agent", "-dev", `-config=${home}/agent.hcl`], {
      env,
      stdout: Bun.file(join(home, "log")),
    });
    await prepare();
    await until(async () => (await api("nodes"))?.[0]?.Status === "ready");
  };
  const table = `[nomad]\nmemory = "512MB"\ncapabilities = ["linux", "gpu", "tpu"]\n${nomad.replaceAll("$HOME", home)}`;
  const gateway = await startGateway({
    config: `${config}\n[agents.fleet]\nharness = "test"\nplacement = "nomad"\n${table}`,
    wrapper,
    ...options,
  });
  const find = (pattern) =>
    until(() =>
      Promise.try(
        () =>
          [...new Bun.Glob(`data/alloc/*/runner/local/state/${pattern}`).scanSync({ cwd: home, absolute: true })][0],
      ).catch(() => {}),
    );
  const cli = (args, stdin) => run([...wrapper, NOMAD, ...args], { env, stdin: stdin && Buffer.from(stdin) });
  return { gateway, api, cli, startNomad, find, wrapper };
}
