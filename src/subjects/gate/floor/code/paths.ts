import type { ArgumentRole } from "../programs/program.ts";
import { DELETES, isMachinePath, isPrecious } from "../programs/signs.ts";
import type { Call } from "../shell/call.ts";
import { byName } from "../shell/options.ts";
import { linesOf, NAME, UNKNOWN } from "../text.ts";
import { changeIn, LOOKS, MAY_CHANGE, OPENS, PASSES_ON, SELDOM_ON_PATHS } from "./names.ts";
import type { Mention, Source } from "./source.ts";

/** Functions of the common scripting languages, by their last name or two, with what each argument is taken for. */
const FUNCTIONS = byName<ArgumentRole[]>({
  "rmtree remove_tree rm_rf rm_r remove_dir remove_entry rmSync removeSync removedirs rm Deno.remove": ["purge"],
  "os.remove .remove fs.remove file.remove unlink unlinkSync rmdir rmdirSync File.delete rm_f": ["delete"],
  "os.rename os.replace move .rename fs.rename File.rename renameSync FileUtils.mv": ["delete", "write"],
  "shutil.copy .copy copy2 copyfile copytree copyFile copyFileSync cpSync FileUtils.cp cp_r": ["search", "write"],
  [`writeFile writeFileSync appendFile appendFileSync createWriteStream File.write IO.write Bun.write file_put_contents
    os.chmod chmodSync os.chown os.truncate truncateSync makedirs os.mkdir mkdirSync extractall extractTo`]: ["write"],
  "unpack_archive urlretrieve symlink symlinkSync": ["data", "write"],
  "readFile readFileSync File.read file_get_contents": ["send"],
  make_archive: ["write", "data", "search"],
});

/** Methods of a path, such as Python's `Path`. */
const METHODS = byName<ArgumentRole>({
  "unlink rmdir rmtree": "delete",
  "write_text write_bytes touch mkdir chmod symlink_to": "write",
  "read_text read_bytes": "send",
});

const LISTS = /^([ir]?glob(Sync)?|walk|listdir|scandir|iterdir|(read|open)dir(Sync)?)$/;
const MOCKS = /\b(import|from) (\w+\.)?(mock|moto|responses|respx|requests_mock)\b|\bMock\w*\(/;
const TESTS = /\bassert|\bexpect\(|\.raises\(|\bCliRunner\b|\btest_client\(/;
const FILE_MODULES = /^(os|shutil|fse?|promises|Files?|FileUtils|Dir|IO|np|numpy)$/;
const CLOUD_CLIENT = /\b(import|from) (boto3|kubernetes|docker|google\.cloud|azure|paramiko)\b/;
const WRITING_MODE = /^([wax][bt+]{0,2}([:|]\w*)?|r[bt]?\+b?|\+?>>?|\+<)$/;
const WRITING_FLAG = /\binplace ?= ?[T1]|\bO_(WRONLY|RDWR|TRUNC|CREAT|APPEND)/;

/**
 * What a program does to the paths that it spells out. A function in the tables is followed exactly, and any other is
 * taken at its name. A change whose target cannot be followed is taken to reach each place that the program names and
 * does not merely look at.
 */
export class CodePaths {
  private readonly call: Call;
  private readonly source: Source;
  /** The paths outside that it names or is given. */
  private readonly named: string[];
  /** A test's paths are mostly made up, so only what is plainly done to one counts. */
  private readonly isTest: boolean;
  private readonly isMocked: boolean;
  private readonly listed: string[] = [];
  private readonly followed: string[] = [];
  private usesCloud?: boolean;
  /** The worst change whose target could not be followed. One that is only guessed from a name counts as a write. */
  private unfollowed?: "write" | "delete";

  constructor(call: Call, source: Source) {
    this.call = call;
    this.source = source;
    const unquoted = source.code.match(/(?<=[<({[])\/\w[\w./*-]*(?=[>)}\]])/g) ?? [];
    const home = source.namesHome ? [call.shell.effects.places.home] : [];
    const given = /argv|shift/i.test(source.code) ? call.args : [];
    this.isMocked = MOCKS.test(source.code);
    this.isTest = this.isMocked || TESTS.test(source.code);
    this.named = [...source.strings, ...unquoted, ...home, ...given].filter(isMachinePath);
  }

  /** `words` are those of the mention's name. */
  follow(mention: Mention, words: string): void {
    const { call, source } = this;
    const { name, owner, start } = mention;
    const roles = FUNCTIONS.get(`${owner}.${name}`) ?? FUNCTIONS.get(name);
    const method = owner === "" ? undefined : METHODS.get(name);
    const change = changeIn(words);
    const opens = /^f?open$/.test(name);
    if (!roles && !method && !DELETES.test(words) && !change && !opens && !LISTS.test(name) && this.named.length === 0)
      return;
    const expressions = source.argumentsOf(mention);
    if (expressions.length === 0 && !roles && !method && !change) return;
    call.shell.spend((owner === "?" ? 500 : 100) + expressions.join().length * 4);
    const values = expressions.map((expression) => source.value(expression, start));
    const [first = NAME] = values;
    const receiver = source.receiverOf(mention);
    if (method && /^[./~]/.test(receiver)) this.use(method, receiver);
    else if (roles) {
      for (const [position, role] of roles.entries()) this.use(role, values[position] || NAME);
      // Perl and Ruby delete any number at once.
      if (change === "delete") for (const path of values.slice(1).filter(isMachinePath)) this.use("delete", path);
      if (roles[0] === "purge" && first === NAME && /environ|getenv|\.env\./.test(expressions[0] ?? "")) {
        call.use("purge", UNKNOWN);
      }
    } else if (LISTS.test(name)) this.listed.push(receiver, ...values);
    else if (opens && call.name.startsWith("perl")) {
      const [, mode = "", file = mode.replace(/^[+<> ]+/, "")] = values;
      this.use(/^\s*[+>]/.test(mode) ? "write" : "send", file);
    } else {
      const takesMode = opens || OPENS.test(words) || !(PASSES_ON.test(words) || LOOKS.test(words)) || name === "new";
      const writes = takesMode && values.slice(opens ? 0 : 1).some((value) => WRITING_MODE.test(value));
      const role = change ?? (writes || WRITING_FLAG.test(expressions.join()) ? "write" : undefined);
      if (opens && /^[./]/.test(receiver)) this.use(role ?? "send", receiver);
      else if (opens && /^(|io|os|codecs|gzip|File|tarfile)$/.test(owner))
        this.use(role ?? "send", values.find(isMachinePath) ?? first);
      else this.takeAtItsName(mention, words, role, [receiver, ...values]);
    }
  }

  /** These values are a module's name, or a command's, which is followed by itself. */
  skip(values: string[]): void {
    this.followed.push(...values);
  }

  finish(): void {
    const { call, source, named, unfollowed } = this;
    for (const path of named) call.use("list", path);
    // A function may be called by a name in a string.
    const byString = source.strings.some((text) => FUNCTIONS.has(text));
    const role = unfollowed ?? (byString || /\bgetattr\(/.test(source.code) ? "write" : undefined);
    if (!role) return;
    const fed = /stdin/i.test(source.code) || call.name === "perl" ? linesOf(call.streams.input) : [];
    const loose = this.isTest ? [] : named.filter((path) => role === "delete" || isPrecious(call, path));
    const reached = loose.filter((path) => !this.followed.some((other) => other.startsWith(path)));
    call.shell.spend(loose.length * this.followed.length);
    const found = [...this.listed, ...fed].filter((path) => role === "delete" || isPrecious(call, path));
    for (const path of [...reached, ...found]) this.use(role, path);
  }

  private takeAtItsName(mention: Mention, words: string, role: ArgumentRole | undefined, values: string[]): void {
    const { name, owner } = mention;
    if (owner !== "" && DELETES.test(words) && this.deletesRemotely(values)) this.call.effect("change_remote");
    // Where a sandbox stands behind the gate, a mere guess is not worth an interruption.
    const { disposable } = this.call.shell;
    const isPlain = FILE_MODULES.test(owner) || isMachinePath(values[0] ?? "") || !changeIn(words);
    if (this.isTest && !(role && (isPlain || !disposable))) return;
    const paths = values.filter(isMachinePath);
    if (owner === "path" || (!role && LOOKS.test(words) && !(name === "find" && owner === "")))
      this.followed.push(...paths);
    else if (role) {
      for (const path of paths) this.use(role, path);
      if (paths.length === 0 && !SELDOM_ON_PATHS.test(name)) this.unfollowed ??= "write";
    } else if (!PASSES_ON.test(words)) {
      // A function that is called for its value is most often asked about the path.
      const asks = disposable && this.source.isValueUsed(mention) && !OPENS.test(words) && !MAY_CHANGE.test(words);
      for (const path of values.slice(1).filter(isMachinePath)) {
        const precious = isPrecious(this.call, path);
        if (precious && !asks) this.use("write", path);
        else if (asks && !precious) this.followed.push(path);
      }
    } else if (name === "append" && isPrecious(this.call, values[0] ?? "")) this.use("write", values[0] ?? "");
  }

  private deletesRemotely(values: string[]): boolean {
    const { code, strings } = this.source;
    if (this.isMocked) return false;
    this.usesCloud ??= CLOUD_CLIENT.test(code) || strings.some((text) => text.startsWith("@aws-sdk/"));
    return this.usesCloud || values.some((value) => /^https?:\/\/(?!localhost|127\.)[\w-]+\./.test(value));
  }

  private use(role: ArgumentRole, path: string): void {
    const { call } = this;
    if (path.startsWith(NAME) && (role === "delete" || role === "purge")) this.unfollowed = "delete";
    else if (path.startsWith(NAME) && role === "write") this.unfollowed ??= "write";
    const nameCounts = role === "send" || !call.shell.effects.places.isInside(call.state.cwd);
    if (!/^(\/|\.\.(\/|$))/.test(path) && !(nameCounts && /^[\w./*-]+$/.test(path))) return;
    this.followed.push(path);
    // What it reads may well be printed.
    if (role === "send") call.shell.release(call.read(path));
    else call.use(role, path);
  }
}
