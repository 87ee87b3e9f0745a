import { readFileSync } from "node:fs";
import * as cedar from "@cedar-policy/cedar-wasm/web";
import wasm from "../../../../node_modules/@cedar-policy/cedar-wasm/web/cedar_wasm_bg.wasm" with { type: "file" };
import type { EffectKind, Verdict } from "../../../ground/protocol/effect.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { PolicyFile } from "../../../ground/protocol/methods/policy.ts";
import { BUILT_IN } from "./policy-files.ts";
import schema from "./schema.cedarschema" with { type: "text" };

cedar.initSync({ module: readFileSync(wasm as unknown as string) });

type Attributes = Record<string, string | number | boolean | string[]>;

/** Judges the effects of one call, in the terms of `schema.cedarschema`. */
type Decide = (
  principal: Attributes & { name: string },
  context: Attributes,
) => (action: EffectKind, resource: Attributes) => Verdict;

interface Rule {
  verdict: Verdict;
  text: string;
  json: cedar.PolicyJson;
}

const REMEMBERED = 2000;
const NO_RULE: Verdict = { decision: "require_grant", rule: "no-rule", reason: "No rule permits this." };
const REASONS = {
  allow: "This is ordinary work.",
  require_grant: "The operator's policy asks for a grant.",
  block: "The operator's policy forbids this. Do not try it another way.",
};

/** Cedar keeps a parsed set by its id until another takes that id, and has no other way to free one. */
const SET_ID = "policy";
let parsedSet: object | undefined;

function refuse(where: string, message: string): never {
  throw new ColibriError("INVALID_CONFIG", `${where}: ${message}`);
}

function refuseWith({ name, text }: PolicyFile, error: cedar.DetailedError | undefined): never {
  const at = error?.sourceLocations?.[0];
  const line = at && Buffer.from(text).subarray(0, at.start).toString().split("\n").length;
  refuse(line ? `${name}:${line}` : name, [error?.message, at?.label, error?.help].filter(Boolean).join("; "));
}

function check(file: PolicyFile): void {
  const answer = cedar.validate({ schema, policies: { staticPolicies: file.text } });
  if (answer.type === "failure") refuseWith(file, answer.errors[0]);
  if (answer.validationErrors.length > 0) refuseWith(file, answer.validationErrors[0]?.error);
}

function rulesOf(file: PolicyFile): Rule[] {
  const parts = cedar.policySetTextToParts(file.text);
  if (parts.type === "failure") refuseWith(file, parts.errors[0]);
  if (parts.policy_templates.length > 0) refuse(file.name, "a template has no effect; write the rule out");
  return parts.policies.map((text, index) => {
    const answer = cedar.policyToJson(text);
    if (answer.type === "failure") refuseWith({ ...file, text }, answer.errors[0]);
    const { json } = answer;
    const { id, reason, decision: marked, ...others } = json.annotations ?? {};
    const rule = id || `${file.name}#${index + 1}`;
    const [stray] = Object.keys(others);
    if (stray) refuse(file.name, `${rule} has @${stray}; expected @id, @reason or @decision`);
    if (marked !== undefined && marked !== "require_grant") {
      refuse(file.name, `${rule} has @decision("${marked}"); expected "require_grant"`);
    }
    const decision = marked ?? (json.effect === "permit" ? "allow" : "block");
    return { text, json, verdict: { decision, rule, reason: reason || REASONS[decision] } };
  });
}

/** Checks the operator's files against the schema and joins them to the built-in policy. Throws when one is broken. */
export function compile(files: PolicyFile[]): Decide {
  files.forEach(check);
  const rules = new Map<string, Rule>();
  for (const file of [BUILT_IN, ...files]) {
    for (const rule of rulesOf(file)) {
      if (rules.has(rule.verdict.rule)) refuse(file.name, `another rule already has @id("${rule.verdict.rule}")`);
      rules.set(rule.verdict.rule, rule);
    }
  }
  const staticPolicies = Object.fromEntries([...rules].map(([id, { text }]) => [id, text]));
  const logic = JSON.stringify([...rules.values()].map(({ json }) => ({ ...json, annotations: undefined })));
  const namesAgents = logic.includes('"Agent"');
  const mentioned = new Set(logic.match(/\w+/g));
  const remembered = new Map<string, Verdict>();

  /** Cedar is shown only what some rule mentions, so an answer holds for every request that differs in the rest. */
  const relevant = (attributes: Attributes): Attributes =>
    Object.fromEntries(
      Object.entries(attributes)
        .filter(([name]) => mentioned.has(name))
        .map(([name, value]) => [name, typeof value === "string" ? value.toWellFormed() : value]),
    );
  const keyOf = (attributes: Attributes): string => {
    const values: Attributes[string][] = [];
    for (const name in attributes) if (mentioned.has(name)) values.push(attributes[name] ?? "");
    return JSON.stringify(values);
  };

  const evaluate = (call: Omit<cedar.StatefulAuthorizationCall, "preparsedPolicySetId">): Verdict => {
    if (parsedSet !== staticPolicies) {
      const parsed = cedar.preparsePolicySet(SET_ID, { staticPolicies });
      if (parsed.type === "failure") refuse("policy", parsed.errors[0]?.message ?? "");
      parsedSet = staticPolicies;
    }
    const answer = cedar.statefulIsAuthorized({ ...call, preparsedPolicySetId: SET_ID });
    if (answer.type === "failure") throw new Error(`Cedar refused a request: ${answer.errors[0]?.message}`);
    const { reason, errors } = answer.response.diagnostics;
    // Cedar skips a rule that fails, which for a forbid would be failing open.
    const [failed] = errors;
    if (failed)
      return { decision: "block", rule: failed.policyId, reason: `The rule failed: ${failed.error.message}.` };
    const matched = [...rules.values()].map(({ verdict }) => verdict).filter(({ rule }) => reason.includes(rule));
    return matched.find(({ decision }) => decision !== "require_grant") ?? matched[0] ?? NO_RULE;
  };

  return (asker, circumstances) => {
    const principal = { type: "Agent", id: namesAgents ? asker.name.toWellFormed() : "" };
    const shared = JSON.stringify(principal.id) + keyOf(asker) + keyOf(circumstances);
    return (action, effect) => {
      const key = action + keyOf(effect) + shared;
      const known = remembered.get(key);
      if (known) return known;
      const resource = { type: "Effect", id: "" };
      const entities = [
        { uid: principal, attrs: relevant(asker), parents: [] },
        { uid: resource, attrs: relevant(effect), parents: [] },
      ];
      const context = relevant(circumstances);
      const verdict = evaluate({ principal, action: { type: "Action", id: action }, resource, context, entities });
      if (remembered.size >= REMEMBERED) remembered.clear();
      remembered.set(key, verdict);
      return verdict;
    };
  };
}
