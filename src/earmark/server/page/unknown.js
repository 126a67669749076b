// Voices that recur across recordings with no name, offered for naming.
import { counted, h, reconcile } from "./viewer/dom.js";
import { isAtWork, poll, watch } from "./activity.js";
import { api, get, pause, sentence } from "./api.js";
import { button, openDialog, tell } from "./dialogs.js";
import { nameField } from "./naming.js";
import { linkTo, listenButton, meter, span } from "./widgets.js";

const FIRST = 3; // recordings that a row links to

function askName({ id, speaker }, count) {
  const [name, nameRow] = nameField();
  openDialog({
    title: "Who is this?",
    body: [nameRow, h("p", { className: "soft" }, `The voice is remembered, and named in the ${count} recordings. Make sure that they agree.`)],
    yes: "Save name",
    anyway: "Enrol anyway",
    submit: (force) => api("POST", `jobs/${id}/edits`, { kind: "name", speaker, name: name.value, enroll: true, force }).finally(poll),
    takeBack: async (saving) => {
      if (await saving.catch(() => false)) await api("POST", `jobs/${id}/undo`).finally(poll);
      tell("Cancelled. Nothing was changed.");
    },
  });
}

function row({ appearances, seconds }) {
  const [best] = appearances;
  const links = appearances.slice(0, FIRST).flatMap((each, n) => [n > 0 && ", ", h("a", { href: linkTo(each.id, each.start) }, h("bdi", {}, each.name))]);
  return h("li", { className: "task" }, listenButton(`the voice in ${best.name}`, `api/jobs/${best.id}/audio?converted=auto`, best),
    h("div", {}, h("b", {}, `${span(seconds)} in ${counted(appearances.length, "recording")}`),
      h("small", { className: "soft" }, links, appearances.length > FIRST && " and more")),
    button("Name this voice", () => askName(best, appearances.length)));
}

export function unknownVoices(signal) {
  const [list, status, problem] = [h("ul", { className: "list card" }), meter(), h("p", { className: "note" })];
  const section = h("section", { className: "stack", id: "unknown", hidden: true }, h("h3", {}, "Voices that recur without a name"), status, problem, list);
  let latest;
  watch("changes", signal, async () => {
    const own = (latest = Symbol());
    for (let asked = 0; own === latest; asked++, await pause(400)) {
      const found = await get("unknown-voices", signal);
      status.update({ ...found, stage: "Listening" });
      status.hidden = !isAtWork(found);
      problem.textContent = found.error ? sentence(found.error) : "";
      reconcile(list, found.voices, (voice) => voice, row);
      section.hidden = !found.voices.length && !found.error && (status.hidden || asked < 2); // a quick search shows no bar
      if (status.hidden) return;
    }
  });
  return section;
}
