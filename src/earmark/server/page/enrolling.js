// Enrolling a clip. The server does the work and remembers how it went, so a reload loses nothing.
import { h, iconButton, reconcile } from "./viewer/dom.js";
import { isAtWork, poll, server, watch } from "./activity.js";
import { api, get, pause, query, refusal, sentence } from "./api.js";
import { button, choice, field, openDialog, tell } from "./dialogs.js";
import { nameField } from "./naming.js";
import { meter } from "./widgets.js";

const discard = (enrolment) => api("DELETE", `enrolments/${enrolment.id}`).finally(poll);

/** Asks for a clip of the person who is `known` by this name, or with null of someone new. */
export function addSample(known) {
  const [name, nameRow] = nameField(known ?? "");
  const clip = h("input", { type: "file", required: true });
  const sung = h("input", { type: "checkbox" });
  let sent = null; // the promise of this dialog's enrolment, until that has succeeded

  async function submit(force) {
    const [file] = clip.files;
    const earlier = sent;
    sent = api("POST", `enrolments?${query({ name: name.value, source: file.name, sung: sung.checked, force })}`, file);
    earlier?.then(discard, () => {});
    let enrolment = await sent;
    while (isAtWork(enrolment)) {
      await pause(200);
      enrolment = await get(`enrolments/${enrolment.id}`).catch((error) => (error.status ? Promise.reject(error) : enrolment));
      if (enrolment.fraction) progress.value = enrolment.fraction;
    }
    if (enrolment.error) throw refusal(409, { error: { message: enrolment.error, code: enrolment.doubtful && "doubtful" } });
    sent = null;
    poll();
  }

  const { progress } = openDialog({
    title: known ? `Add a sample of ${known}` : "Add a person",
    body: [!known && nameRow, h("div", { className: "drop" }, field("A clip of them alone: choose one, or drop it here", clip)),
      choice(sung, "They sing in it")],
    yes: "Enrol",
    anyway: "Enrol anyway",
    submit,
    takeBack: () => tell("Cancelled. Nobody was enrolled."),
    onClose: () => sent?.then(discard, () => {}),
  });
}

/** Lists the enrolments that no dialog is waiting for, as after a reload. */
export function enrolmentList(signal) {
  const list = h("ul", { className: "list card", id: "enrolments" });
  const row = (enrolment) => {
    const status = enrolment.error ? h("p", { className: "failure" }, sentence(enrolment.error)) : meter();
    return h("li", { className: "task", update: status.update },
      h("div", {}, h("b", {}, "Enrolling ", h("bdi", {}, enrolment.name)), status),
      enrolment.doubtful && button("Enrol anyway", () => api("POST", `enrolments/${enrolment.id}/force`).finally(poll)),
      iconButton("close", `Do not enrol ${enrolment.name}`, () => discard(enrolment)));
  };
  watch("activity", signal, () => reconcile(list, document.querySelector("dialog") ? [] : server.enrolments, (each) => [each.id, each.error], row));
  return list;
}
