import { expect, test } from "bun:test";
import { SETTLING_MS } from "../../src/faces/dashboard/action.ts";
import { approvalActions } from "../../src/faces/dashboard/actions.ts";
import { Form } from "../../src/faces/tui/form.ts";
import { Offer } from "../../src/faces/tui/offer.ts";

const answersTo = (id, summary = "ls") =>
  approvalActions({ id, summary, asker: "me", kind: "call", tool: "bash", rule: "host", reason: "New", needs: [] });

function approvalForm(summary) {
  const calls = [];
  const shell = {
    panes: {},
    dashboard: { reach: async () => ({ call: async (method) => calls.push(method) }) },
    redraw() {},
  };
  return { form: new Form(shell, undefined, answersTo("a", summary)[0], () => {}), calls };
}

test("keys that page on ahead of the drawing approve nothing", async () => {
  const { form, calls } = approvalForm("line\n".repeat(30));
  form.render(80, 20);
  for (const key of ["enter", "enter", "enter", "G", "y"]) form.press(key, "");
  await new Promise(setImmediate);
  expect(calls).toEqual([]);
  form.render(80, 20);
  form.press("enter", "");
  await new Promise(setImmediate);
  expect(calls).toEqual(["approval.decide"]);
});

test("a carriage return that makes two commands of one is shown", () => {
  const { form } = approvalForm("echo one \\\r\necho two");
  expect(form.render(80, 20)).toContain(String.raw` │ echo one \\r`);
});

test("a key means the approval that was in view, until the next has settled or that one was answered", () => {
  const meant = (after, meanwhile = () => {}) => {
    const offer = new Offer();
    meanwhile(offer);
    offer.drawn(answersTo("first"), 0);
    offer.drawn(answersTo("next"), 1000);
    return offer.pressed(1000 + after)[0].form.approval.id;
  };
  expect(meant(SETTLING_MS - 1)).toBe("first");
  expect(meant(SETTLING_MS)).toBe("next");
  expect(meant(0, (offer) => offer.performed(answersTo("first")[0]))).toBe("next");
});

test("moving the selection to another approval takes effect at once", () => {
  const offer = new Offer();
  offer.drawn(answersTo("first"), 0);
  offer.pressed(1);
  offer.drawn(answersTo("next"), 2);
  expect(offer.pressed(3)[0].form.approval.id).toBe("next");
});

test("a key that runs at once does nothing just after its row has given way to another", () => {
  const retry = (on) => ({ key: "t", label: "Retry", on });
  const offer = new Offer();
  offer.drawn([retry("first")], 0);
  expect(offer.isTooSoon(retry("first"), 1)).toBe(false);
  expect(offer.isTooSoon(retry("not drawn yet"), 1)).toBe(true);
  offer.drawn([retry("next")], 1000);
  expect(offer.isTooSoon(retry("next"), 1250)).toBe(true);
  expect(offer.isTooSoon(retry("next"), 1000 + SETTLING_MS)).toBe(false);
  offer.steered();
  offer.drawn([retry("chosen")], 2000);
  expect(offer.isTooSoon(retry("chosen"), 2001)).toBe(false);
});

test("a key counts as held from its first repeat, until there is a pause or another key", () => {
  const offer = new Offer();
  const keys = [
    ["u", 1000],
    ["u", 1660],
    ["u", 1700],
    ["u", 2400],
    ["y", 2401],
  ];
  expect(keys.map(([key, at]) => offer.isHeld(key, at))).toEqual([false, true, true, false, false]);
});
