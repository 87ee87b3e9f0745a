import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Ground } from "../../ground/ledger/subject.ts";
import { messageOf } from "../../ground/protocol/errors.ts";
import type { Skill, SkillProblem } from "../../ground/protocol/methods/skills.ts";
import { BUILT_IN } from "./built-in/table.ts";
import { isListed, readText } from "./files.ts";
import { parseSkillFile, type SkillFile } from "./skill-file.ts";

/** How many levels of folders may group the skills in a directory. */
const DEEPEST = 3;

export interface Entry {
  skill: Skill;
  /** The same object for as long as the file is unchanged. */
  file: SkillFile;
}

interface Root {
  path: string;
  repo?: { name: string; path: string };
}

const builtIn: Entry[] = Object.entries(BUILT_IN).map(([name, text]) => {
  const file = parseSkillFile(text, name);
  return { skill: { name, description: file.description }, file };
});

/** The skills on disk. Each use looks at their files' times, so it is never behind, and nothing is watched. */
export class Catalog {
  private parsed = new Map<string, { stamp: string; file: SkillFile }>();
  private readonly ground: Ground;

  constructor(ground: Ground) {
    this.ground = ground;
  }

  /** Every skill, the one that wins a name first. */
  scan(): { entries: Entry[]; problems: SkillProblem[] } {
    const { config, paths } = this.ground;
    const { repos, skills } = config.current;
    const roots: Root[] = [
      ...Object.entries(repos).map(([name, { path }]) => ({
        path: join(path, ".agents/skills"),
        repo: { name, path },
      })),
      ...[...new Set([join(paths.configDirectory, "skills"), ...skills.paths])].map((path) => ({ path })),
    ];
    const earlier = this.parsed;
    this.parsed = new Map();
    const entries = new Map<string, Entry>();
    const problems: SkillProblem[] = [];

    const add = (path: string, { repo }: Root): void => {
      const name = basename(path).normalize("NFKC");
      const source = join(path, "SKILL.md");
      const { ino, ctimeNs, size } = statSync(source, { bigint: true });
      const stamp = `${ino} ${ctimeNs} ${size} ${repo?.path}`;
      const known = earlier.get(path);
      const file = known?.stamp === stamp ? known.file : parseSkillFile(readText(source, repo?.path), name);
      this.parsed.set(path, { stamp, file });
      const key = JSON.stringify([name, repo?.name]);
      const winner = entries.get(key);
      if (winner) throw new Error(`${winner.skill.path} has the same name, and comes first.`);
      entries.set(key, { skill: { name, description: file.description, path, repo: repo?.name }, file });
      problems.push(...file.warnings.map((problem) => ({ path, problem, skipped: false })));
    };
    const visit = (path: string, root: Root, depth: number): void => {
      try {
        if (existsSync(join(path, "SKILL.md"))) {
          add(path, root);
        } else if (depth < DEEPEST && statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
          for (const name of readdirSync(path).filter(isListed).sort()) visit(join(path, name), root, depth + 1);
        }
      } catch (error) {
        problems.push({ path, problem: messageOf(error), skipped: true });
      }
    };
    for (const root of roots) visit(root.path, root, 0);
    const unreplaced = builtIn.filter(({ skill }) => !entries.has(JSON.stringify([skill.name, undefined])));
    return { entries: [...entries.values(), ...unreplaced], problems };
  }

  /** The skills for work in a repository, or in none, one to a name. */
  offered(repo: string | undefined): Entry[] {
    const visible = this.scan().entries.filter(({ skill }) => skill.repo === undefined || skill.repo === repo);
    return [...Map.groupBy(visible, ({ skill }) => skill.name).values()].flatMap((rivals) => rivals.slice(0, 1));
  }
}
