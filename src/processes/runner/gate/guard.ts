import { messageOf } from "../../../ground/protocol/errors.ts";
import type { Ask, Performed, Ruling } from "../../../ground/protocol/methods/gate.ts";
import { type Interceptor, serveAgentSocket } from "../agent-socket.ts";
import type { Attempt } from "../attempt.ts";
import type { Box } from "../box.ts";
import { waitFor } from "../deadline.ts";
import { untilRoom } from "../full-disk.ts";
import type { Harness, HarnessEvent } from "../harnesses/harness.ts";
import { aborted, within } from "../waiting.ts";
import { UNREPORTED } from "./ask-gate.ts";
import { serveEgress } from "./egress.ts";
import { Questions } from "./questions.ts";

const TOO_SLOW: Ruling = {
  allow: false,
  rule: "no-answer-yet",
  reason: "Colibri has not finished with this call. Make exactly the same call again to get its result.",
};

const reportOf = ({ exitCode, output }: Performed): string =>
  `The call was approved, and Colibri has carried it out for you, so do not repeat it. Exit code ${exitCode}. Output:\n${output || "(none)"}`;

/** A call that may go ahead, until it has ended. */
interface Pass {
  callId: string;
  hosts: string[];
  performed?: Performed;
}

/** The runner's side of the gate. It opens the ways out of the sandbox, so it is made before anything runs there. */
export class Guard {
  private passes: Pass[] = [];
  /** A call of this attempt may have left an approval open. */
  mayBeOpen = false;
  /** Calls whose answer took longer than their harness could wait, by their exact text. */
  private readonly late = new Map<string, Promise<Ruling>>();
  private readonly questions: Questions;
  private readonly egress: { stop(closeConnections: boolean): void };
  private readonly attempt: Attempt;
  private readonly box: Box;

  constructor(attempt: Attempt, box: Box) {
    this.attempt = attempt;
    this.box = box;
    this.questions = new Questions(attempt, box);
    this.egress = serveEgress(attempt, box, this.questions, (host) =>
      this.passes.some(({ hosts }) => hosts.includes(host)),
    );
    const invoke: Interceptor = (params, forward) => {
      this.mayBeOpen = true;
      return forward(params);
    };
    serveAgentSocket(
      attempt,
      box,
      new Map([
        ["gate.ask", (params) => this.ask(Object(params))],
        ["node.invoke", invoke],
      ]),
    );
  }

  /** Answers by `waitMs`, whatever happens. The tool may run only on `allow`. It never throws. */
  async ask(question: Ask): Promise<Ruling> {
    const { callId, tool, input, cwd, waitMs = Infinity } = question;
    const key = JSON.stringify([tool, input, cwd]);
    const answer = this.late.get(key) ?? this.answer(question);
    this.late.delete(key);
    const ruling = await within(waitMs, answer);
    if (!ruling) {
      this.late.set(key, answer);
      void answer.then(({ allow, performed }) => allow || performed || this.late.delete(key));
      return TOO_SLOW;
    }
    const { allow, rule, reason, approvalId, opening, performed } = ruling;
    if (allow || performed) this.passes.push({ callId, hosts: (allow && opening?.hosts) || [], performed });
    return { allow, rule, reason, approvalId, performed };
  }

  /** The tools of this MCP server run in the sandbox, and the operator has trusted it. */
  trustServer(name: string): void {
    this.questions.servers.push(name);
  }

  /** Sees each event of the harness, and stops the attempt if a tool ran that the gate did not allow. */
  witness(event: HarnessEvent, asks: Harness["asks"] = "by-id"): HarnessEvent {
    if (event.type !== "tool_end") return event;
    const ran = event.ran ?? !event.failed;
    const index = this.passes.findIndex(({ callId, performed }) =>
      asks === "by-count" ? ran && !performed && !callId.startsWith(UNREPORTED) : callId === event.callId,
    );
    const [pass] = index < 0 ? [] : this.passes.splice(index, 1);
    if (!pass && ran && asks !== "never") {
      const detail = `The agent ran a tool (call ${event.callId}) without the gate's leave, so it was stopped. Check that its version is supported.`;
      this.attempt.interrupt({ kind: "failed", reason: "ungated", detail });
    }
    // To the harness it was a denial.
    return pass?.performed ? { ...event, failed: pass.performed.exitCode !== 0, output: pass.performed.output } : event;
  }

  /** Ends the passes of a turn, and gives the results that the agent never came back for. */
  async endTurn(): Promise<string | undefined> {
    const late = [...this.late];
    this.late.clear();
    const results = await Promise.all(late.map(async ([call, answer]) => ({ call, ...(await answer) })));
    this.passes = [];
    const reports = results.flatMap(({ call, performed }) =>
      performed ? `About ${call}: ${reportOf(performed)}` : [],
    );
    return reports.join("\n\n") || undefined;
  }

  /** Resolves when no call of the task waits for the operator, and rejects if the attempt is interrupted first. */
  async settled(): Promise<void> {
    const { daemon, spec, signal } = this.attempt;
    if (!this.mayBeOpen && spec.number === 1) return;
    await waitFor(Promise.race([untilRoom(() => daemon.call("gate.settled")), aborted(signal)]));
    signal.throwIfAborted();
  }

  close(): void {
    this.egress.stop(true);
  }

  private async answer(question: Ask): Promise<Ruling> {
    const ruling = await this.questions.put(question);
    this.mayBeOpen ||= ruling.approvalId !== undefined;
    // The agent is not set going again in the moment before it is stopped.
    if (ruling.stopping)
      await Promise.all([aborted(this.attempt.signal), ...[...this.box.running].map(({ exited }) => exited)]);
    const { allow, opening, ask } = ruling;
    if (!allow || !opening) return ruling;
    const pass = { callId: "", hosts: opening.hosts, performed: { exitCode: 1, output: "" } };
    this.passes.push(pass);
    const performed = await import("./perform.ts")
      .then(({ perform }) => perform(this.attempt, this.box, question, opening, ask))
      .catch((error: unknown) => ({ exitCode: 1, output: messageOf(error) }));
    this.passes = this.passes.filter((other) => other !== pass);
    return performed ? { ...ruling, allow: false, reason: reportOf(performed), performed } : ruling;
  }
}
