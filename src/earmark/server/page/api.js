// Calls to the server, and the two ways of speaking to the user.
"use strict";

const $ = (id) => document.getElementById(id);
const main = document.querySelector("main");
let askingForToken = null;

function refusal(status, body) {
  return Object.assign(new Error(body?.error?.message ?? `The server answered ${status}.`), { status });
}

/** A `body` that is a file is sent as it is, and any other as JSON. */
async function api(method, path, body) {
  const json = body && !(body instanceof Blob);
  const headers = { "Content-Type": json ? "application/json" : "application/octet-stream" };
  const response = await fetch(`api/${path}`, { method, headers, body: json ? JSON.stringify(body) : body });
  if (response.status === 401) {
    askingForToken ??= ask("This server needs its token", "Continue", h("input", { type: "password", ariaLabel: "Token" }));
    const token = await askingForToken;
    askingForToken = null;
    if (token !== null) {
      document.cookie = `earmark_token=${encodeURIComponent(token)}; SameSite=Strict; Path=/api`;
      return api(method, path, body);
    }
  }
  const content = await response.json().catch(() => null);
  if (!response.ok) throw refusal(response.status, content);
  return content;
}

/** Resolves to the field's value, "" if there is no field, or null if the user cancels. */
function ask(title, yes, field = null) {
  const dialog = $("question");
  $("question-title").textContent = title;
  $("question-yes").textContent = yes;
  $("question-field").replaceChildren(...(field ? [field] : []));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue ? (field?.value ?? "") : null)));
}

function tell(text) {
  Object.assign($("message"), { textContent: text, hidden: false });
  clearTimeout(tell.timer);
  tell.timer = setTimeout(() => ($("message").hidden = true), 8000);
}

/** The server's remedy names a command-line option, for which the page has a button. */
const withoutOption = (error) => error.message.replace(/; --force.*/, ".");

addEventListener("unhandledrejection", ({ reason }) =>
  tell(reason instanceof TypeError ? "The server cannot be reached." : reason.message));
