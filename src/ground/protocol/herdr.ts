/** What starts the id of a pane whose agent runs in herdr. herdr's own id of the pane follows. */
export const HERDR_PREFIX = "herdr:";
