import { isWithin } from "../../../ground/host/files.ts";
import { clipEnd } from "../../../ground/protocol/clip.ts";
import type { Effect, EffectKind, Place } from "../../../ground/protocol/effect.ts";
import { type Address, addressOf, isLoopback } from "./hosts.ts";
import { HOME, type Places } from "./places.ts";
import { isDotenv, isSecret } from "./secrets.ts";
import { BELOW, byDefault, isExact, isOpen, isPattern, linesOf, NAME, shown } from "./text.ts";

/** What is done to a path. */
export type PathAccess =
  /** Its text is read. */
  | "read"
  /** The text of all beneath it is read. */
  | "search"
  /** It is named, or its entries are listed. */
  | "list"
  | "write"
  /** The entry itself is made or replaced, even if it is a link. */
  | "replace"
  | "delete"
  /** It is deleted with all beneath it. */
  | "purge";

export type Details = Partial<Pick<Effect, "place" | "secret" | "port" | "push">>;

const KINDS: Record<PathAccess, EffectKind> = {
  read: "read",
  search: "read",
  list: "read",
  write: "write",
  replace: "write",
  delete: "delete",
  purge: "delete",
};

const MAX_TARGET = 4096;
const MAX_PATHS = 10_000;
const STREAM = /^\/(dev\/(null|zero|full|u?random|tty|std(in|out|err)|fd\/\d+)|proc\/self\/fd\/\d+)$/;
/** What a build or a test run makes again, so that deleting it loses no one's work. */
const GENERATED =
  /\/(node_modules|dist|build|_build|out|target|coverage|htmlcov|te?mp|__pycache__|\.?venv|\.(\w+_)?cache|\.(tox|next|turbo|gradle)|[^/]*\.(egg-info|pyc|o|log|tmp|orig|rej))(\/|$)/;

/** The part of a path that lies in a task's own home, where tools keep their caches and settings. */
const IN_HOME = new RegExp(`^(?:${HOME}|/sandbox/home)/((?:\\.[\\w.-]+|go|bin|tmp|venv)(?:/.*)?)$`, "s");
/** Logins, and what a shell, git or the harness itself would run. */
const NOT_A_TOOLS =
  /^\.(ssh|aws|azure|gnupg|kube|docker|netrc|git(config)?\b|(ba|z|k|t?c)sh\w*|z?(profile|log(in|out))|\w*history|claude|codex|pi\b|config\/(fish|git|gh|gcloud|systemd|autostart|environment\.d)\b)/;
/** A whole folder of the home may hold logins, or many tools' files. These hold only downloads. */
const DELETABLE = /^[^/]+\/[\w.@-]+(\/|$)|^\.(npm|pnpm-store|node-gyp)(\/|$)/;

/** A cache or a setting that goes with the task's home. */
function isToolFile(path: string, kind: EffectKind): boolean {
  const rest = IN_HOME.exec(path)?.[1];
  if (rest === undefined || kind === "read" || NOT_A_TOOLS.test(rest)) return false;
  return kind === "write" || DELETABLE.test(rest);
}

const digest = (text: string): string => Bun.SHA256.hash(text, "hex").slice(0, 16);

/** Gathers the effects of one call. */
export class Effects {
  readonly places: Places;
  private readonly found = new Map<string, Effect>();
  private readonly input: unknown;
  private readonly disposable: boolean;
  private inputDigest?: string;
  private paths = 0;

  constructor(places: Places, input: unknown, disposable: boolean) {
    this.disposable = disposable;
    this.places = places;
    this.input = input;
  }

  get all(): Effect[] {
    return [...this.found.values()];
  }

  add(kind: EffectKind, text: string, program: string, more?: Details): void {
    const target = clipEnd(shown(text), MAX_TARGET);
    // A target that is not all there could stand for many, so a grant for it covers only the very same call.
    const vague = isOpen(text) || text.length > MAX_TARGET || more?.place === "unresolved" || kind === "run_download";
    if (vague) this.inputDigest ??= digest(JSON.stringify(this.input) ?? "");
    const key = vague ? `${kind}:${clipEnd(target, 200)}#${this.inputDigest}` : `${kind}:${target}`;
    const { place = "none", secret, port, push } = more ?? {};
    const effect: Effect = { kind, target, key, place, program: clipEnd(shown(program), 200) };
    if (secret) effect.secret = secret;
    if (port !== undefined) effect.port = port;
    if (push) effect.push = push;
    this.found.set(`${key} ${effect.program} ${place} ${port ?? ""}${secret ? "secret" : ""}`, effect);
  }

  /** Records an access, and gives the paths that it may reach. */
  path(access: PathAccess, given: string, cwd: string, program: string): string[] {
    // A deletion cannot rest on a variable's being unset.
    const text = KINDS[access] === "delete" ? given : byDefault(given);
    const follows = access !== "delete" && access !== "purge" && access !== "replace";
    // A program's output may name several files, one a line.
    // After the start of a name, as in `log-$X`, a value could lead away only through a directory of that name.
    return linesOf(access === "write" ? text.replace(/(?<=\w[-_])[\ufdd0\ufdd2]+/g, NAME) : text).flatMap((line) => {
      if (++this.paths > MAX_PATHS) throw new Error("it names too many paths");
      const whole = line.startsWith("/") || isOpen(line.charAt(0)) ? line : `${cwd}/${line}`;
      const reached = this.places.reach(whole, follows);
      if (!reached) {
        const secret = KINDS[access] === "read" && isSecret(whole.slice(-256), false, this.places.home);
        this.add(KINDS[access], line, program, { place: "unresolved", secret });
      }
      for (const path of reached ?? []) if (!(follows && STREAM.test(path))) this.record(access, path, program);
      return reached ?? [];
    });
  }

  /** The text of a secret file in the workspace is shown to the model, or sent away. */
  expose(path: string, program: string): void {
    this.add("read", path, program, { place: this.places.placeOf(path), secret: true });
  }

  holdsSecrets(path: string): boolean {
    return isDotenv(path) && this.places.isInside(path) && !this.places.scene.committed?.includes(path);
  }

  /** Reaching a URL or a host from where the call runs. */
  reach(spelt: string, program: string, port?: number): Address | undefined {
    const text = byDefault(spelt);
    const given = /^([a-z][\w+.-]*:\/\/)?[^/?#]*/i.exec(text)?.[0] ?? "";
    // What follows `localhost:` is a port.
    const authority = given.replace(/(?<=^(\w+:\/\/)?(localhost|127\.0\.0\.1):)\ufdd0$/, NAME);
    const address = isExact(authority) ? addressOf(text) : addressOf(authority.replace(/:\ufdd4$/, ""));
    if (address && /^[\w.:-]+$/.test(address.host) && !isOpen(authority)) {
      const place = isLoopback(address.host) ? "loopback" : "outside";
      this.add("network", address.host, program, { place, port: port ?? address.port });
      return address;
    }
    this.add("network", text, program, { place: "unresolved" });
    return undefined;
  }

  private record(access: PathAccess, path: string, program: string): void {
    const { places } = this;
    let place: Place = places.placeOf(path);
    if (place === "outside" && access === "purge" && places.own.some((own) => isWithin(own, path))) place = "colibri";
    if (place === "outside" && this.disposable && isToolFile(path, KINDS[access])) place = "temp";
    const secret = place === "outside" && KINDS[access] === "read" && isSecret(path, access === "search", places.home);
    const target = isWithin(path, HOME) ? `~${path.slice(HOME.length)}` : path;
    this.add(KINDS[access], target, program, { place, secret });
    if (place !== "workspace" || KINDS[access] !== "delete") return;
    const inside = path.slice(places.workspace.length);
    const sweeping = access === "purge" || path.includes(BELOW) || (isPattern(inside) && inside.endsWith("/*"));
    if (sweeping && !GENERATED.test(inside)) this.add("discard", `${program} ${path}`, program, { place });
  }
}
