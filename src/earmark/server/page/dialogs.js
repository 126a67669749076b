// The ways of speaking to the user: dialogs, menus and passing messages.
import { fill, h, iconButton } from "./viewer/dom.js";

export const field = (label, control) => h("label", { className: "field" }, h("span", {}, label), control);
export const choice = (input, ...label) => h("label", { className: "choice" }, input, h("span", {}, label));
export const button = (label, onclick, className = "") => h("button", { type: "button", className, onclick }, label);

/** Shows a message for a while, perhaps with a button. */
export function tell(text, label, action) {
  const toast = document.getElementById("toast");
  const dismiss = () => fill(toast);
  fill(toast, h("span", {}, text), action && button(label, () => dismiss() && action()), iconButton("close", "Dismiss", dismiss));
  clearTimeout(tell.timer);
  tell.timer = setTimeout(dismiss, action ? 20000 : 8000);
}

/**
 * Opens a dialog, which stays open with all that was typed until `submit(force)` succeeds. A doubtful refusal offers
 * `anyway`, but only until something is changed. While it saves, it can be cancelled only if `takeBack` is given: that
 * is called with the attempt's promise, and must leave things as they were.
 */
export function openDialog({ title, body = [], yes, danger, anyway, submit, takeBack, onClose }) {
  const fields = h("fieldset", {}, body);
  const problem = h("p", { className: "note", role: "alert" });
  const progress = h("progress", { ariaLabel: "Progress", hidden: true });
  const confirm = h("button", { className: danger ? "danger" : "primary", hidden: !submit }, yes);
  const force = Object.assign(button(anyway, () => attempt(() => submit(true))), { hidden: true });
  const cancel = button(submit ? "Cancel" : "Close", () => dialog.close());
  const form = h("form", {}, h("h2", {}, title), fields, problem, progress, h("footer", {}, confirm, force, cancel));
  const dialog = h("dialog", { ariaLabel: title }, form);
  let saving = null;

  function setBusy(busy) {
    fields.disabled = confirm.disabled = busy;
    cancel.disabled = busy && !takeBack;
    progress.hidden = !busy;
    progress.removeAttribute("value");
  }

  async function attempt(work) {
    const focused = document.activeElement;
    form.oninput();
    saving = work();
    setBusy(true);
    const error = await saving.then(() => null, (error) => error);
    saving = null;
    setBusy(false);
    if (!error) return dialog.close();
    problem.textContent = error.message;
    force.hidden = !(anyway && error.code === "doubtful");
    focused.focus();
  }

  form.oninput = () => (force.hidden = Boolean(fill(problem)));
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(() => submit(false));
  };
  const holdEscape = (event) => event.key === "Escape" && cancel.disabled && event.preventDefault();
  addEventListener("keydown", holdEscape);
  dialog.onclose = () => {
    removeEventListener("keydown", holdEscape);
    dialog.remove();
    if (saving) takeBack?.(saving);
    onClose?.();
  };
  document.body.append(dialog);
  dialog.showModal();
  return { dialog, form, confirm, progress, attempt };
}

/** Makes a button that opens a list of [label, action, hint]. The arrow keys move in it. */
export function menu(opener, items) {
  const entry = ([label, action, hint]) => h("button", { role: "menuitem", onclick: () => (list.hidePopover(), action()) },
    h("span", {}, label), hint && h("small", {}, hint));
  const list = h("div", { className: "menu", role: "menu", popover: "auto" }, items.filter(Boolean).map(entry));
  Object.assign(opener, { popoverTargetElement: list, ariaHasPopup: "menu" });
  list.firstChild.autofocus = true;
  list.onbeforetoggle = () => {
    const box = opener.getBoundingClientRect();
    list.style.setProperty("--top", `${box.bottom + scrollY + 6}px`);
    list.style.setProperty("--right", `${box.right}px`);
  };
  list.onkeydown = (event) => {
    const side = { ArrowDown: "nextSibling", ArrowUp: "previousSibling" }[event.key];
    if (!side) return;
    event.preventDefault();
    event.target[side]?.focus();
  };
  return h("span", {}, opener, list);
}
