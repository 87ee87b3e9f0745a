import { launchClaude } from "../harnesses/claude.ts";
import { launchCodex } from "../harnesses/codex.ts";
import type { HarnessContext, Launch } from "../harnesses/harness.ts";
import { launchPi } from "../harnesses/pi.ts";
import type { TerminalSetting } from "../inside/terminal.ts";

/** Each harness's own interface on a conversation, with the same gate and meter as when it runs unattended. */
export const INTERFACES: Record<
  string,
  (context: HarnessContext, conversation: string) => Promise<Launch & Pick<TerminalSetting, "answers">>
> = {
  async claude(context) {
    const { box, meter } = context;
    const trusted = { hasTrustDialogAccepted: true };
    const settled = {
      hasCompletedOnboarding: true,
      // It knows a key by its end, and this one is good only at this attempt's meter.
      customApiKeyResponses: { approved: [meter?.key.slice(-20)], rejected: [] },
      projects: { [box.places.workspace]: trusted, [box.project]: trusted },
    };
    return { ...(await launchClaude(context)), answers: { ".claude.json": settled } };
  },

  async codex(context, conversation) {
    const { argv, ...rest } = (await launchCodex(context))(["resume"]);
    // It would offer to trust the project, and one that is trusted brings settings and hooks of its own.
    const distrust = `projects={${JSON.stringify(context.box.places.workspace)}={trust_level="untrusted"}}`;
    return { ...rest, argv: [...argv, "--config", distrust, conversation] };
  },

  pi: launchPi,
};
