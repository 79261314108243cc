import { h, patch } from "./dom.js";
import { notice } from "./parts.js";
import { sentence } from "./words.js";

/**
 * Ask in a modal form. `choices` maps each submit button's value to its text, the usual one first.
 * `submit(fields, choice)` does the work. The form stays open if that returns false, or throws, and then says why.
 * Nothing can be submitted until the promise `ready` has succeeded. Resolves to whether the work was done.
 */
export function ask({ title, lead, body, choices = {}, danger = false, irreversible = false, ready, submit }) {
  const problem = h("div", { role: "alert" });
  const buttons = Object.entries(choices).map(([value, text], index) =>
    h(
      `button.button${index ? "" : danger ? ".danger" : ".primary"}`,
      { value, autofocus: (!body || danger) && !irreversible && !index },
      text,
    ),
  );
  const cancel = h(
    "button.button.quiet",
    { type: "button", autofocus: irreversible, onclick: () => dialog.close() },
    buttons.length ? "Cancel" : "Close",
  );
  const form = h(
    "form",
    { onsubmit },
    h("h2", title),
    h("p", lead),
    body,
    problem,
    h("footer", buttons, cancel),
  );
  const dialog = h("dialog", { "aria-label": title }, form);

  function complain(error) {
    patch(problem, notice("bad", sentence(error.message)));
    problem.scrollIntoView({ block: "nearest" });
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (form.ariaBusy || buttons[0].ariaDisabled) return;
    form.ariaBusy = "true";
    try {
      if ((await submit(form.elements, event.submitter?.value)) !== false) dialog.close("done");
    } catch (error) {
      complain(error);
    }
    form.ariaBusy = null;
  }

  if (ready) {
    const allow = (may) => buttons.forEach((each) => (each.ariaDisabled = may ? null : "true"));
    allow(false);
    ready.then(() => allow(true), complain);
  }
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "done");
    }),
  );
}

addEventListener("hashchange", () => document.querySelectorAll("dialog").forEach((each) => each.close()));

export function field(name, control, hint) {
  return h("div.field", h("label", h("span", name), control), hint && h("small", hint));
}
