import { morning } from "../work/morning.ts";

/** The test agent follows a task's `review:` lines when it reviews, and `review 2:` in that round alone. */
export const inRound = (round, ...steps) => steps.map((step) => `review${round ? ` ${round}` : ""}: ${step}`);
const says = (verdict, summary, findings) => `say: ${JSON.stringify({ verdict, summary, findings })}`;
export const approves = (...findings) => says("approve", "It is right.", findings);
export const objects = (...findings) => says("object", "It is wrong.", findings);

export const WRONG = { path: "a.txt", line: 1, text: "This should say two." };

export const AGENTS = `[agents.author]\nharness = "test"\n[agents.critic]\nharness = "test"\n[agents.other]\nharness = "test"\n`;

/** A repository whose work `critic` reviews. */
export async function reviewed({ settings = "", top = "", ...options } = {}) {
  const scene = await morning({
    top: `${top}\n${AGENTS}`,
    settings: `reviewer = "critic"\nmarking_time = "0s"\nstaging = false\n${settings}`,
    ...options,
  });
  const attempts = async ({ id }) =>
    (await scene.colibri.events(id)).flatMap(({ type, text }) =>
      type === "note" && /^Review by/.test(text) ? text : [],
    );
  return { ...scene, reviewsOf: attempts };
}
