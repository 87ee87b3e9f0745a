import { afterEach, setDefaultTimeout } from "bun:test";
import { runCleanups } from "./scratch.ts";

// This reaches only the first file of a run. `scripts/test` passes the same for the rest.
setDefaultTimeout(60_000);
afterEach(runCleanups, 60_000);
