import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onCleanup, scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";

/** Real models on one thread of a small machine. */
export const SLOW = 600_000;

export function modelFile(kind) {
  const file = join(process.env.MODELS ?? "$MODELS", `${kind}.gguf`);
  if (!existsSync(file)) throw new Error(`There is no ${file}. See CONTRIBUTING.md.`);
  return file;
}

/** Starts a program from PATH on a free loopback port, with a scratch home and nothing else in its environment. */
async function serve(name, health, settingsFor) {
  const program = Bun.which(name);
  if (!program) throw new Error(`${name} is not on PATH. See CONTRIBUTING.md.`);
  const probe = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  const { port } = probe;
  probe.stop(true);
  const home = scratch();
  const { args, env: own } = await settingsFor(port, home);
  const env = { HOME: home, DO_NOT_TRACK: "1", ...own };
  const logFile = join(home, "log");
  const log = () => readFileSync(logFile, "utf8");
  const url = `http://127.0.0.1:${port}`;
  let child = null;
  const stop = async () => {
    child?.kill();
    await child?.exited;
  };
  const start = async () => {
    child = Bun.spawn([program, ...args], { cwd: home, env, stdout: "ignore", stderr: Bun.file(logFile) });
    const answers = async () => {
      if (child.exitCode !== null) throw new Error(`${name} ended: ${log()}`);
      return (await fetch(url + health).catch(() => undefined))?.ok;
    };
    await until(answers, `${name} to answer`, SLOW);
  };
  onCleanup(stop);
  await start();
  return { url, home, env, program, log, start, stop };
}

export const llamaCpp = (kind, ...flags) =>
  serve("llama-server", "/health", (port) => ({
    args: [
      "--model",
      modelFile(kind),
      "--host",
      "127.0.0.1",
      "--port",
      `${port}`,
      "--threads",
      "1",
      "--offline",
      ...flags,
    ],
  }));

/** Ollama with one model, under the name of its kind. */
export async function ollama(kind, parameters = "", env = {}) {
  const server = await serve("ollama", "/", (port) => ({
    args: ["serve"],
    env: { OLLAMA_HOST: `127.0.0.1:${port}`, OLLAMA_NO_CLOUD: "1", ...env },
  }));
  await Bun.write(join(server.home, "Modelfile"), `FROM ${modelFile(kind)}\nPARAMETER num_thread 1\n${parameters}`);
  await Bun.$`${server.program} create ${kind}`.cwd(server.home).env(server.env).quiet();
  return server;
}

export async function openViking(embedder) {
  const { data } = await (await fetch(`${embedder.url}/v1/models`)).json();
  const dense = {
    provider: "openai",
    api_base: `${embedder.url}/v1`,
    api_key: "made-up",
    model: "embedding",
    dimension: data[0].meta.n_embd,
    input: "text",
  };
  return serve("openviking-server", "/health", async (port, home) => {
    const config = {
      storage: { workspace: join(home, "data") },
      server: { host: "127.0.0.1", port },
      embedding: { dense },
    };
    await Bun.write(join(home, "ov.conf"), JSON.stringify(config));
    return { args: ["--config", "ov.conf"], env: { LITELLM_LOCAL_MODEL_COST_MAP: "True" } };
  });
}

export const provider = (name, { url }) => `[providers.${name}]\napi = "openai-chat"\nbase_url = "${url}/v1"\n`;
