export const singleQuoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** Text that a POSIX shell reads as one word, quoted only if it must be. */
export const shellWord = (text: string): string => (/^[\w/.:+@-]+$/.test(text) ? text : singleQuoted(text));

export const shellLine = (argv: string[]): string => argv.map(shellWord).join(" ");
