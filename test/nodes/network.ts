import { background } from "./node.ts";

const IS_ROOT = process.getuid() === 0;

function must(argv) {
  const { success, stderr } = Bun.spawnSync(argv);
  if (!success) throw new Error(`${argv.join(" ")}: ${stderr}`);
}

/** A network namespace that lasts as long as a process of the test's. `wrapper` runs a command inside it. */
async function makeNamespace(maker) {
  const holder = background([...maker, "sh", "-c", "echo ready; exec sleep infinity"]);
  await holder.stdout.getReader().read();
  const wrapper = [
    "nsenter",
    `--target=${holder.pid}`,
    "--net",
    ...(IS_ROOT ? [] : ["--user", "--preserve-credentials"]),
  ];
  const ip = (line) => must([...wrapper, "ip", ...line.split(" ")]);
  ip("link set lo up");
  return { pid: holder.pid, wrapper, ip };
}

/** A network that touches no other: a hub at `address`, and machines with a cable to it. */
export async function makeNetwork() {
  const hub = await makeNamespace(["unshare", "--net", ...(IS_ROOT ? [] : ["--user", "--map-root-user"])]);
  const address = "192.0.2.1";
  for (const line of ["link add hub type bridge", `address add ${address}/24 dev hub`, "link set hub up"]) hub.ip(line);
  let count = 1;
  return {
    address,
    wrapper: hub.wrapper,
    async addMachine() {
      const number = ++count;
      const machine = await makeNamespace([...hub.wrapper, "unshare", "--net"]);
      const plugIn = () => hub.ip(`link set cable${number} master hub up`);
      hub.ip(`link add cable${number} type veth peer name eth0 netns ${machine.pid}`);
      for (const line of [`address add 192.0.2.${number}/24 dev eth0`, "link set eth0 up"]) machine.ip(line);
      plugIn();
      // Packets vanish, and neither end is told.
      return { wrapper: machine.wrapper, plugIn, cutOff: () => hub.ip(`link set cable${number} nomaster`) };
    },
  };
}
