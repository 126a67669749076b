// The dialog that says who speaks. It names, splits and merges speakers, and moves a part of the text between them.
import { clock, h, icon, nameOf, nameTag } from "./viewer/dom.js";
import { lengthOf } from "./viewer/viewer.js";
import { server } from "./activity.js";
import { get } from "./api.js";
import { button, choice, field, openDialog, tell } from "./dialogs.js";

const keyOf = (name) => name.normalize("NFKC").replace(/\s/g, "").toLowerCase();

/** Makes a field for a name, which suggests the people who are enrolled. */
export function nameField(value = "") {
  const known = h("datalist", { id: "known" });
  get("people").then((people) => known.append(...people.map(({ name }) => h("option", { value: name }))));
  const input = h("input", { type: "text", value, required: true, autofocus: true, autocomplete: "off", maxLength: 200, dir: "auto" });
  input.setAttribute("list", known.id);
  return [input, h("div", {}, field("Name", input), known)];
}

function describe(speaker, seconds) {
  return [
    `${nameOf(speaker)} speaks for ${clock(seconds)}.`,
    speaker.corrected ? "Someone set this by hand." : speaker.confidence && `The voice matched with ${Math.floor(speaker.confidence * 100)}% confidence.`,
    speaker.maybe && `They sound a little like ${speaker.maybe.name}.`,
  ].filter(Boolean).join(" ");
}

/** `part` is {start, end, what, quote, mixed: whether it has several speakers}. Without it, the question is about all that the speaker `id` says. */
export function askWhoSpeaks(editor, id, part) {
  const { viewer } = editor;
  const speaker = viewer.speakers.get(id) ?? { id };
  const others = [...viewer.speakers.values()].filter((each) => each.id !== id);
  const offered = part?.mixed ? [...viewer.speakers.values()] : others;
  const [name, nameRow] = nameField(part ? "" : (speaker.name ?? ""));
  const [partly, wholly] = [part, !part].map((checked) => h("input", { type: "radio", name: "scope", checked: Boolean(checked) }));
  const enrol = h("input", { type: "checkbox", checked: server.about.editable_voices });
  const enrolRow = choice(enrol, "Remember this voice, to name it in other recordings. Make sure that they agree.");
  const isMeant = (each) => [nameOf(each), each.id].some((called) => called && keyOf(called) === keyOf(name.value));
  const target = () => others.find(isMeant);
  const span = part && { start: part.start, end: part.end };

  function change(force) {
    const other = target();
    const known = other ?? (id && isMeant(speaker) && speaker); // a selection may begin in their words, and go on in another's
    if (partly.checked) return { kind: "assign", ...span, ...(known ? { speaker: known.id } : { name: name.value }) };
    if (other) return { kind: "merge", speaker: id, into: other.id };
    return { kind: "name", speaker: id, name: name.value, enroll: enrol.checked, force };
  }

  const pick = (other) => () => {
    name.value = nameOf(other);
    name.dispatchEvent(new Event("input", { bubbles: true }));
    name.focus();
  };
  const instead = (label, edit) => button(label, () => attempt(() => editor.edit(edit)), "link");
  const forPart = h("div", { className: "row" }, instead("Split off as a new unknown speaker", { kind: "assign", ...span }));
  const forWhole = h("div", { className: "row" },
    speaker.name && instead("Leave unknown", { kind: "name", speaker: id, name: null }),
    speaker.corrected && instead("Name automatically", { kind: "withdraw", speaker: id }));
  const listen = () => (!viewer.player.audio.paused ? viewer.player.audio.pause()
    : viewer.quietly(() => (partly.checked ? viewer.player.play(part.start, part.end) : viewer.playSpeaker(id))));

  viewer.player.audio.pause();
  const { form, confirm, attempt } = openDialog({
    title: part ? "Who says this?" : "Who is this?",
    body: [
      h("div", { className: "about" }, button([icon("play"), "Listen"], listen),
        part?.quote ? h("q", { dir: "auto" }, part.quote) : h("p", { className: "soft" }, describe(speaker, lengthOf(viewer.turnsOf(id))))),
      nameRow,
      offered.length > 0 && h("div", { className: "row chips" }, offered.map((other) => nameTag("button", other, { type: "button", onclick: pick(other) }))),
      part && id && h("div", { className: "scope" }, choice(partly, `Only this ${part.what}`), choice(wholly, `Everything that ${nameOf(speaker)} says`)),
      enrolRow, forPart, forWhole,
    ],
    anyway: "Enrol anyway",
    submit: (force) => editor.edit(change(force)),
    takeBack: async (saving) => {
      if (await saving.catch(() => false)) await editor.undo();
      tell("Cancelled. Nothing was changed.");
    },
    onClose: () => {
      viewer.player.audio.pause();
      if (document.activeElement === document.body) editor.focus();
    },
  });

  // A new name beside an unknown speaker's paragraph is meant for the speaker. Any other moves only the part.
  let chosen = !part || part.what !== "paragraph" || Boolean(speaker.name);
  function explain(event) {
    chosen ||= event?.target.name === "scope";
    if (!chosen) (name.value && !target() && !isMeant(speaker) ? wholly : partly).checked = true;
    const { kind } = change();
    confirm.textContent = { assign: `Move this ${part?.what}`, merge: `Merge with ${target() && nameOf(target())}`, name: "Save name" }[kind];
    enrolRow.hidden = kind !== "name" || !server.about.editable_voices;
    forPart.hidden = !(forWhole.hidden = partly.checked);
  }
  form.addEventListener("input", explain);
  explain();
  name.select();
}
