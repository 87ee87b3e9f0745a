import { join } from "node:path";
import { compile, ROOT } from "./compile.ts";

console.log(`Built ${await compile(join(ROOT, "dist"))}`);
