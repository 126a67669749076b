// The voice library, and the dialog in which a speaker gets a name.
"use strict";

const samplePlayer = new Audio();

async function showPeople(about) {
  const people = await api("GET", "people");
  const again = () => showPeople(about);
  const action = (text, label, work) =>
    about.editable_voices && h("button", { ariaLabel: label, onclick: () => work().then(again) }, text);

  const card = (person) => {
    const path = `people/${person.id}`;
    const others = people.filter((other) => other !== person);
    const rename = async () => {
      const name = await ask(`Rename ${person.name}`, "Rename", h("input", { value: person.name, ariaLabel: "Name", required: true }));
      if (name) await api("PATCH", path, { name });
    };
    const merge = async () => {
      const choice = h("select", { ariaLabel: "Person" }, ...others.map((other) => h("option", { value: other.id }, other.name)));
      const into = await ask(`${person.name} is the same person as`, "Merge", choice);
      if (into) await api("POST", `${path}/merge`, { into });
    };
    const erase = (what, target) => async () => {
      if ((await ask(`Erase ${what}? This cannot be undone.`, "Erase")) !== null) await api("DELETE", target);
    };
    const sample = (each) => h("li", { className: "row" },
      h("button", { ariaLabel: `Play ${each.source}`, onclick: () => toggleSample(`api/${path}/samples/${each.id}`) }, "▶"),
      h("bdi", {}, each.source),
      h("span", { className: "hint" }, `${each.sung ? "sung · " : ""}${Math.round(each.seconds)} s · ${each.added.slice(0, 10)}`),
      action("Erase", `Erase the sample ${each.source}`, erase(`this sample of ${person.name}`, `${path}/samples/${each.id}`)));
    return h("article", { className: "person" },
      h("div", { className: "row" }, h("h2", {}, h("bdi", {}, person.name)),
        action("Add a sample", `Add a sample of ${person.name}`, () => addSample(person.name)),
        action("Rename", `Rename ${person.name}`, rename),
        others.length > 0 && action("Merge", `Merge ${person.name}`, merge),
        action("Erase", `Erase ${person.name}`, erase(`${person.name} and all their samples`, path))),
      h("ul", {}, ...person.samples.map(sample)));
  };

  const hint = !about.editable_voices ? "These voices come from a folder. Change them there."
    : people.length ? "Voices stay on this machine. A name is no proof of who someone is."
    : "Nobody yet. Click an unknown speaker in a recording, or add a clip of someone speaking.";
  const title = h("h1", { tabIndex: -1 }, "People");
  if (location.hash !== "#people") return;
  main.replaceChildren(h("section", { className: "people" },
    h("header", { className: "row" }, title, action("Add a person", null, () => addSample(null))),
    h("p", { className: "hint" }, hint), ...people.map(card)));
  if (document.activeElement === document.body) main.querySelector("button")?.focus({ preventScroll: true });
}

function toggleSample(address) {
  if (!samplePlayer.paused && samplePlayer.src.endsWith(address)) return samplePlayer.pause();
  samplePlayer.src = address;
  samplePlayer.play();
}

async function addSample(known) {
  const picker = h("input", { type: "file", ariaLabel: "A clip of them alone", required: true });
  const typed = h("input", { value: known ?? "", hidden: Boolean(known), ariaLabel: "Name", placeholder: "Their name", required: true });
  const sung = h("input", { type: "checkbox" });
  const fields = h("div", { className: "row" }, typed, picker, h("label", {}, sung, " They sing in it"));
  if ((await ask(known ? `Add a sample of ${known}` : "Add a person", "Enrol", fields)) === null) return;
  const [file] = picker.files;
  const send = (force) =>
    api("POST", `people?${new URLSearchParams({ name: typed.value, source: file.name, sung: sung.checked, force })}`, file);
  await send(false).catch(async (error) => {
    if (error.status !== 409) throw error;
    if ((await ask(withoutOption(error), "Enrol anyway")) !== null) await send(true);
  });
}

function nameSpeaker(about, job, viewer, speaker) {
  const [dialog, field, enroll] = [$("naming"), $("naming-name"), $("naming-enroll")];
  const seconds = viewer.turnsOf(speaker.id).reduce((sum, turn) => sum + turn.end - turn.start, 0);
  $("naming-about").textContent = [
    `They speak for ${clock(seconds)}.`,
    speaker.maybe && `They sound a little like ${speaker.maybe.name}.`,
    speaker.best_effort && `The name is a best effort: ${speaker.best_effort}.`,
  ].filter(Boolean).join(" ");
  field.value = speaker.name ?? "";
  Object.assign(enroll, { checked: about.editable_voices, disabled: !about.editable_voices });
  $("naming-problem").hidden = $("naming-force").hidden = true;
  api("GET", "people").then((people) => $("known").replaceChildren(...people.map(({ name }) => h("option", { value: name }))));

  const save = async (name, force = false) => {
    $("naming-save").disabled = true;
    try {
      const result = await api("PUT", `jobs/${job.id}/speakers/${speaker.id}`, { name, enroll: enroll.checked, force });
      dialog.close();
      viewer.setSpeakers(result.speakers);
      viewer.timeline.labels.querySelector(`[value="${speaker.id}"]`).focus();
    } catch (error) {
      Object.assign($("naming-problem"), { textContent: withoutOption(error), hidden: false });
      $("naming-force").hidden = error.status !== 409;
    } finally {
      $("naming-save").disabled = false;
    }
  };
  dialog.querySelector("form").onsubmit = (event) => {
    event.preventDefault();
    save(field.value);
  };
  $("naming-force").onclick = () => save(field.value, true);
  $("naming-unknown").onclick = () => save(null);
  $("naming-cancel").onclick = () => dialog.close();
  $("naming-listen").onclick = () => viewer.playSpeaker(speaker.id);
  dialog.onclose = () => viewer.audio.pause();
  dialog.showModal();
}
