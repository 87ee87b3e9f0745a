import type { Issue } from "../../../ground/protocol/outside-text.ts";

/** A pull request as its forge has it. */
export interface RemotePull {
  number: number;
  url: string;
  state: "open" | "merged" | "closed";
  title: string;
  body: string;
  head: string;
  base: string;
  /** The forge thinks that it cannot be merged. Only git says whether that is a conflict. */
  doubtful: boolean;
  mergedAs?: string;
}

export interface NewPull {
  /** A branch, as `owner:branch` if it is in a fork. */
  head: string;
  base: string;
  title: string;
  body: string;
  draft: boolean;
}

export interface Comment {
  key: string;
  author: string;
  /** The file and line that it is about. */
  place?: string;
  text: string;
}

/** A check of the forge's that failed. */
export interface Failure {
  name: string;
  details(): Promise<string>;
}

/** All that Colibri needs of a project on a forge. */
export interface Forge {
  /** The project's web address. */
  url: string;
  /** Gives the branch's open pull request if it has one already. */
  open(pull: NewPull): Promise<RemotePull>;
  read(number: number): Promise<RemotePull>;
  edit(number: number, change: { title?: string; base?: string; body?: string; state?: "closed" }): Promise<void>;
  /** What has been said on a pull request, apart from approvals and reviews that are not yet sent. */
  comments(number: number): Promise<Comment[]>;
  failures(commit: string): Promise<Failure[]>;
  mayWrite(user: string): Promise<boolean>;
  labelled(label: string): Promise<Issue[]>;
  /** Who last gave an issue this label. */
  labeller(issue: number, label: string): Promise<string | undefined>;
  defaultBranch(): Promise<string>;
}
