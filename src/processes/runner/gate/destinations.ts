import { BlockList, isIP } from "node:net";
import { networkInterfaces } from "node:os";

const NOT_PUBLIC_V4 =
  "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.168.0.0/16 198.18.0.0/15 224.0.0.0/3";
/** All but global unicast, and within that the ranges that carry an IPv4 address. */
const NOT_PUBLIC_V6 = "::/3 4000::/2 8000::/1 2001::/32 2002::/16";

function listOf(ranges: string, family: "ipv4" | "ipv6"): BlockList {
  const list = new BlockList();
  for (const [address = "", length] of ranges.split(" ").map((range) => range.split("/"))) {
    list.addSubnet(address, Number(length), family);
  }
  return list;
}

const [V4, V6] = [listOf(NOT_PUBLIC_V4, "ipv4"), listOf(NOT_PUBLIC_V6, "ipv6")];

/** False for loopback, private and link-local addresses, and for this machine's own. */
function isPublic(address: string): boolean {
  if (isIP(address) === 4 ? V4.check(address, "ipv4") : V6.check(address, "ipv6")) return false;
  return !Object.values(networkInterfaces()).some((own) => own?.some((one) => one.address === address));
}

/** Why a host may not be reached, or nothing if it may. */
export type Refuse = (host: string, port: number) => Promise<string | undefined>;
export type Resolve = (name: string) => Promise<string[]>;

/**
 * The addresses at which a host may be reached. A name is looked up only once it is allowed, since a look-up can carry
 * data out, and the caller connects to these very addresses, so that a second look-up cannot lead elsewhere.
 */
export async function destinationsOf(
  host: string,
  port: number,
  refuse: Refuse,
  resolve: Resolve,
): Promise<{ addresses: string[] } | { refusal: string }> {
  const refusal = await refuse(host, port);
  if (refusal !== undefined) return { refusal };
  if (isIP(host)) return { addresses: [host] };
  const found = (await resolve(host)).sort((a, b) => isIP(a) - isIP(b));
  const addresses = found.filter(isPublic);
  const [inner] = found;
  if (addresses.length > 0 || inner === undefined) return { addresses };
  const why = await refuse(inner, port);
  return why === undefined
    ? { addresses: [inner] }
    : { refusal: `It leads to ${inner}, which is not a public address. ${why}` };
}
