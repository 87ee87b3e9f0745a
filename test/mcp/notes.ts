import { join } from "node:path";
import { ROOT } from "../support/colibri.ts";

/** The config section of `notes-server.js`. */
export function notesServer(settings = "calls = true", generation = "first") {
  const command = [process.execPath, join(import.meta.dir, "notes-server.js"), generation];
  const mounts = [join(ROOT, "node_modules"), join(import.meta.dir, "node_modules")];
  return `\n[external_mcp.notes]\ncommand = ${JSON.stringify(command)}\nmounts = ${JSON.stringify(mounts)}\n${settings}\n`;
}
