import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../support/scratch.ts";

/**
 * Puts a git on the path that kills the test's daemon at its next push. That push is then `lost`, has `arrived`, or is
 * `late`: it gets there just before the one after it.
 */
export function crashingGit(path = process.env.PATH) {
  const [bin, git] = [scratch(), Bun.which("git")];
  const script = `#!/bin/bash
[[ " $* " == *" push "* ]] || exec ${git} "$@"
if [ -e ${bin}/late ]; then bash ${bin}/late; rm ${bin}/late; fi
[ -e ${bin}/order ] || exec ${git} "$@"
read -r daemon push <${bin}/order
rm ${bin}/order
[ $push = arrived ] && ${git} "$@"
[ $push = late ] && printf '%q ' env -C "$PWD" ${git} "$@" >${bin}/late
kill -KILL $daemon
exit 1
`;
  writeFileSync(join(bin, "git"), script, { mode: 0o755 });
  return { PATH: `${bin}:${path}`, crash: ({ pid }, push) => writeFileSync(join(bin, "order"), `${pid} ${push}\n`) };
}
