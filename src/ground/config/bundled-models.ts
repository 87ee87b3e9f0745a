import { ANTHROPIC_MODELS } from "@earendil-works/pi-ai/providers/anthropic.models";
import { CEREBRAS_MODELS } from "@earendil-works/pi-ai/providers/cerebras.models";
import { DEEPSEEK_MODELS } from "@earendil-works/pi-ai/providers/deepseek.models";
import { FIREWORKS_MODELS } from "@earendil-works/pi-ai/providers/fireworks.models";
import { GOOGLE_MODELS } from "@earendil-works/pi-ai/providers/google.models";
import { GROQ_MODELS } from "@earendil-works/pi-ai/providers/groq.models";
import { MINIMAX_MODELS } from "@earendil-works/pi-ai/providers/minimax.models";
import { MISTRAL_MODELS } from "@earendil-works/pi-ai/providers/mistral.models";
import { MOONSHOTAI_MODELS } from "@earendil-works/pi-ai/providers/moonshotai.models";
import { OPENAI_MODELS } from "@earendil-works/pi-ai/providers/openai.models";
import { OPENAI_CODEX_MODELS } from "@earendil-works/pi-ai/providers/openai-codex.models";
import { OPENROUTER_MODELS } from "@earendil-works/pi-ai/providers/openrouter.models";
import { TOGETHER_MODELS } from "@earendil-works/pi-ai/providers/together.models";
import { XAI_MODELS } from "@earendil-works/pi-ai/providers/xai.models";
import { ZAI_MODELS } from "@earendil-works/pi-ai/providers/zai.models";

/** pi's catalogue as it was when Colibri was built. The makers of models come before those who resell them. */
export const BUNDLED_MODELS: unknown[] = [
  ANTHROPIC_MODELS,
  OPENAI_MODELS,
  OPENAI_CODEX_MODELS,
  DEEPSEEK_MODELS,
  GOOGLE_MODELS,
  XAI_MODELS,
  MISTRAL_MODELS,
  MOONSHOTAI_MODELS,
  ZAI_MODELS,
  MINIMAX_MODELS,
  GROQ_MODELS,
  CEREBRAS_MODELS,
  TOGETHER_MODELS,
  FIREWORKS_MODELS,
  OPENROUTER_MODELS,
].flatMap(Object.values);
