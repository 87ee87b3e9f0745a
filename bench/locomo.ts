/*
 * Reads LoCoMo (Maharana et al., https://github.com/snap-research/LoCoMo, CC BY-NC 4.0), which is not part of this
 * repository.
 */
export interface Conversation {
  name: string;
  turns: { text: string; sourceRef: string; thread: string; at: number }[];
  questions: { query: string; category: number; evidence: string[] }[];
}

interface Sample {
  sample_id: string;
  conversation: Record<string, unknown>;
  qa: { question: string; category: number; evidence: string[] }[];
}

/** Questions of this category have no answer in the conversation. */
const ADVERSARIAL = 5;

export async function readLocomo(file: string | undefined): Promise<Conversation[]> {
  if (!file) throw new Error("Give the path of LoCoMo's JSON file.");
  const samples: Sample[] = await Bun.file(file).json();
  return samples.map(({ sample_id, conversation, qa }) => {
    const threads = Object.keys(conversation).filter((key) => /^session_\d+$/.test(key));
    const turns = threads.flatMap((thread) => {
      const at = Date.parse(`${String(conversation[`${thread}_date_time`]).replace(/(.*) on (.*)/, "$2 $1")} UTC`);
      const said = conversation[thread] as { speaker: string; text: string; dia_id: string }[];
      return said.map(({ speaker, text, dia_id }) => ({ text: `${speaker}: ${text}`, sourceRef: dia_id, thread, at }));
    });
    const known = new Set(turns.map(({ sourceRef }) => sourceRef));
    const questions = qa
      .map(({ question, category, evidence }) => {
        const cited = new Set(evidence.join(" ").match(/D\d+:\d+/g));
        return { query: question, category, evidence: [...cited.intersection(known)] };
      })
      .filter(({ category, evidence }) => category !== ADVERSARIAL && evidence.length > 0);
    return { name: sample_id, turns, questions };
  });
}
