import { internalEntry } from "./internal.ts";
import { LINKS } from "./links.ts";

const linked = LINKS[process.argv0.slice(process.argv0.lastIndexOf("/") + 1)];
const args = [...(linked ? [linked] : []), ...process.argv.slice(2)];
const internal = internalEntry(args);

process.exit(await (internal ? (await internal()).main(args.slice(1)) : (await import("./program.ts")).main(args)));
