import type { Effect, Verdict } from "../../ground/protocol/effect.ts";

const MAINLINE = /^(main|master|trunk|develop|dev|staging|prod(uction)?|release.*|gh-pages|v?\d.*)$/;
const PLAIN_OPTION = /^-(u|q|v|f|-set-upstream|-quiet|-verbose|-progress|-no-verify|-force|-force-with-lease)$/;

export const WISH: Verdict = {
  decision: "block",
  rule: "wish",
  reason:
    "Noted for the operator, who pushes the work and opens its pull request after review. Colibri saves it as a " +
    "branch, so there is nothing more for you to do about that. No part of this call has run: repeat any other part " +
    "of it, and put what you would say in the pull request in your summary.",
};

/** Whether a push has no options but those that agents add by habit. */
export const isPlainPush = ({ options }: NonNullable<Effect["push"]>): boolean =>
  options.every((option) => PLAIN_OPTION.test(option));

/** Pushing its own branch, or opening a pull request, is how an agent is used to handing work in. Nobody need answer. */
export function isWish({ kind, target, push }: Effect): boolean {
  if (kind === "change_remote") return /^(gh pr|glab mr) (create|new)( |$)/.test(target);
  const isOwn = (name: string): boolean => /^[\w@][\w./-]*$/.test(name) && !MAINLINE.test(name);
  return (
    push !== undefined &&
    isPlainPush(push) &&
    push.refspecs.every((name) => isOwn(name.replace(/^HEAD:(?=colibri\/)/, "")))
  );
}
