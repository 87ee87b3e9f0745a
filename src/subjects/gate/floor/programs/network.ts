import { isLoopback } from "../hosts.ts";
import type { Call } from "../shell/call.ts";
import type { Options } from "../shell/options.ts";
import { BELOW, FETCHED, isExact, lastName, NAME, UNKNOWN } from "../text.ts";
import type { Programs } from "./program.ts";

const isRemote = (operand: string): boolean => /^[^/]+:/.test(operand);

/** Notes that files now hold downloaded text, so that running one is seen for what it is. */
function save(call: Call, files: string[]): void {
  for (const file of files) if (file !== "-") call.shell.store(call.path("write", file), FETCHED);
}

const savedNames = (urls: string[], directory = "."): string[] =>
  urls.map((url) => `${directory}/${lastName(url.split(/[?#]/)[0] ?? "").replace(/[\ufdd0-\ufdd3]+|^\.\.$/g, NAME)}`);

/** A standing host is one to fetch from. Deleting or uploading there is another matter. */
function method(call: Call, urls: string[], destructive: boolean): void {
  const isLocal = (url: string): boolean => isLoopback(call.shell.effects.reach(url, call.name)?.host ?? "");
  if (destructive && !urls.every(isLocal)) call.effect("change_remote");
}

function curl(call: Call, options: Options): void {
  const urls = [...options.operands, ...options.values("--url")];
  const [directory] = options.values("--output-dir");
  save(
    call,
    options.values("-o --output").map((file) => (directory ? `${directory}/${file}` : file)),
  );
  if (options.has("-O --remote-name-all")) save(call, savedNames(urls, directory));
  if (options.has("-J --remote-header-name")) save(call, [`${directory ?? "."}/${NAME}`]);
  if (options.has("-K --config --resolve --connect-to")) call.use("url", UNKNOWN);
  if (options.has("--unix-socket")) call.effect("change_host");
  method(
    call,
    urls.filter((url) => !url.startsWith("file:")),
    options.has("-T --upload-file") || /delete|put|patch/i.test(options.values("-X --request").join()),
  );
}

function wget(call: Call, options: Options): void {
  const named = options.values("-O --output-document");
  save(call, named.length > 0 ? named : savedNames(options.operands, options.values("-P --directory-prefix")[0]));
  if (options.has("-i --input-file")) call.use("url", UNKNOWN);
  method(call, options.operands, /delete|put|patch/i.test(options.values("--method").join()));
}

/** Whether rsync is told only to say what it would copy, with no option that could take `-n` for its value or undo it. */
function isDryRun({ name, args }: Call): boolean {
  const options = args.filter((arg) => arg.startsWith("-"));
  return (
    name === "rsync" &&
    args.every((arg) => isExact(arg)) &&
    options.some((option) => /^(-[a-z]*n[a-z]*|--dry-run)$/.test(option)) &&
    options.every((option) => /^(-[acghilnoprtuvz]+|--(dry-run|delete|archive|verbose|stats|exclude=.*))$/.test(option))
  );
}

function transfer(call: Call, options: Options): void {
  const sources = options.operands.slice(0, -1);
  const target = options.operands.at(-1) ?? ".";
  for (const operand of options.operands.filter(isRemote)) call.use("url", operand);
  for (const source of sources.filter((operand) => !isRemote(operand))) {
    call.use(isRemote(target) ? "send" : "search", source);
    if (options.has("--remove-source-files")) call.use("purge", source);
  }
  if (isDryRun(call) && !options.operands.some(isRemote)) call.use("search", target);
  else deliver(call, sources, target);
}

function deliver(call: Call, sources: string[], target: string): void {
  if (isRemote(target)) call.effect("change_remote");
  else if (sources.some(isRemote)) save(call, [target, `${target}/${BELOW}`]);
  else if (call.texts.join("").includes(FETCHED)) save(call, [target, `${target}/${BELOW}`]);
  else if (sources.length > 0) call.use("write", target);
  if (!isRemote(target) && call.args.some((arg) => arg.startsWith("--del"))) call.use("purge", `${target}/`);
}

function socat(call: Call, { operands }: Options): void {
  for (const operand of operands) {
    const [, kind = "", rest = ""] = /^([\w-]+):([^,]*)/.exec(operand) ?? [];
    if (/^(exec|system)$/i.test(kind)) call.script(rest, ["sh"], FETCHED);
    else if (/^(tcp|udp|ssl|openssl|socks|proxy)\w*(-connect)?$/i.test(kind)) call.use("url", rest);
    else if (/^(unix|open|file|gopen|create)/i.test(kind)) call.use("edit", rest);
  }
}

export const NETWORK: Programs = {
  curl: {
    options: {
      [`-o --output --output-dir -X --request -A --user-agent -e --referer -u --user -m --max-time --connect-timeout -w
        --write-out -r --range -b --cookie --retry --retry-delay --retry-max-time --max-redirs --limit-rate -C -y -Y -z
        --proto --noproxy --data-raw --form-string --resolve --connect-to --oauth2-bearer --max-filesize`]: "data",
      "-d --data --data-binary --data-ascii --data-urlencode --json -F --form -H --header": "form",
      "-T --upload-file": "send",
      "-K --config -E --cert --key --cacert --unix-socket --netrc-file": "list",
      "-c --cookie-jar -D --dump-header --trace --trace-ascii --stderr": "write",
      "--url -x --proxy --socks5 --socks5-hostname": "url",
    },
    // Each of these is a flag of its own, and also the start of an option above.
    rewrite: (args) => args.filter((arg) => arg !== "--head" && arg !== "--netrc"),
    operands: ["url"],
    prints: "fetched",
    also: curl,
  },
  "wget fetch aria2c": {
    options: {
      [`-O --output-document -P --directory-prefix -t --tries -T --timeout -U --user-agent --header --method -e -l -A -R
        -w --post-data --body-data --user --password`]: "data",
      "--post-file --body-file": "send",
      "-i --input-file": "list",
      "-o --output-file -a --append-output": "write",
    },
    operands: ["url"],
    prints: "fetched",
    also: wget,
  },
  "http https xh": {
    rewrite: (args) => args.filter((arg) => !/^[A-Z]+$/.test(arg)),
    options: { "-a --auth": "data", "-o --output": "write" },
    operands: ["url", "form"],
    prints: "fetched",
    also: (call, { operands }) =>
      method(
        call,
        operands.slice(0, 1),
        call.args.some((arg) => /^(DELETE|PUT|PATCH)$/.test(arg)),
      ),
  },
  "nc ncat netcat telnet": {
    options: { "-p -w -q -s -i -e -c --exec --sh-exec": "data" },
    operands: ["url", "data"],
    prints: "fetched",
    when: {
      "-l --listen": { operands: ["data"] },
      "-U --unixsock": { operands: ["edit"] },
      "-e -c --exec --sh-exec": { effect: "run_download" },
    },
  },
  socat: { operands: ["data"], prints: "fetched", also: socat },
  "ping dig nslookup host traceroute whois nmap lynx w3m links": {
    options: { "-c -W -w -i -t -p": "data" },
    operands: ["url", "data"],
    prints: "fetched",
  },
  "ssh mosh sftp ftp lftp ssh-copy-id": {
    inOrder: true,
    options: { "-p -P -l -o -J -L -R -D -b -c -e -m": "data", "-i -F": "list" },
    operands: ["url", "data"],
    effect: "change_remote",
    when: { "-V": { effect: undefined } },
    prints: "fetched",
  },
  scp: { options: { "-P -o -J -l -c": "data", "-i -F": "list" }, operands: ["data"], also: transfer },
  rsync: {
    options: {
      "-e --rsh": "script",
      "-f --exclude --include --filter --exclude-from --files-from": "data",
      "--log-file": "write",
    },
    operands: ["data"],
    also: transfer,
  },
};
