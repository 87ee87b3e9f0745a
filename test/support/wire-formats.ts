export { serverSentEvent, WIRE_FORMATS } from "../../src/faces/cli/commands/setup/scripted/wire-formats.ts";
