/** A part of the daemon that runs as its child, through `colibri memory worker`. */
export { work } from "../../subjects/memory/worker.ts";
