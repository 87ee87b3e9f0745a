import { afterEach, setDefaultTimeout } from "bun:test";
import { runCleanups } from "./scratch.ts";

setDefaultTimeout(60_000);
afterEach(runCleanups, 60_000);
