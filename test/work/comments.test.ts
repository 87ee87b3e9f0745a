import { expect, test } from "bun:test";
import { morning } from "./morning.ts";

test("comments from the command line reach the agent as one reply, each with its place and its lines", async () => {
  const { colibri, done, prompts } = await morning({ files: { "my cart.txt": "one\ntwo\nthree\n" } });
  const task = await done(["run: printf 'one\\nTWO\\nthree\\n' > 'my cart.txt'"]);
  const refusals = [
    [["-c", "Too loud"], "lacks a place or a text"],
    [["-c", "my cart.txt:40: Here"], "my cart.txt"],
    [["-c", "absent.txt:1: Here"], "absent.txt"],
    [["--comments", "absent.txt"], "--comments"],
    [["--revision", "2", "Hello"], "evision"],
    [[], "give a --comment"],
  ];
  for (const [args, cause] of refusals) expect((await colibri.cli("reply", task.id, ...args)).stderr).toContain(cause);
  expect(await prompts(task)).toHaveLength(1);

  const stdin = "./my cart.txt:2:5: Too loud: see 3:4\r\n  and too long\r\n\r\nmy cart.txt: Rename it\r\n";
  const args = ["-c", "my cart.txt:1-3 All of it", "-c", "my cart.txt:-2: Bring this back", "--comments", "-"];
  await colibri.json("reply", task.id, ...args, "Nearly there", { stdin });
  await colibri.finished(task);
  const [, sent] = await prompts(task);
  expect(sent).toMatch(/Nearly there[\s\S]*my cart.txt:1-3[\s\S]*All of it/);
  expect(sent).toMatch(/my cart.txt:2 \(before the change\)[\s\S]*two[\s\S]*Bring this back/);
  expect(sent).toMatch(/TWO[^:]*Too loud: see 3:4\s+and too long[\s\S]*Rename it/);
});
