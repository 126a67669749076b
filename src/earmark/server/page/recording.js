// One recording: its progress while it is worked on, and then its transcript with downloads.
import { fill, h, icon, iconButton } from "./viewer/dom.js";
import { Viewer } from "./viewer/viewer.js";
import { server } from "./activity.js";
import { api, events, get, request, sentence } from "./api.js";
import { button, menu, openDialog } from "./dialogs.js";
import { Editor } from "./editor.js";
import { cancel, retryButton } from "./recordings.js";
import { dateOf, meter, placard, show } from "./widgets.js";

const FORMATS = {
  docx: "Word document", md: "Markdown", txt: "Plain text", html: "Web page, without the audio", srt: "Subtitles",
  vtt: "Web subtitles", csv: "Spreadsheet", json: "All data", labels: "Audacity labels", rttm: "Speaker turns",
};

function showGone() {
  show(null, placard("This recording is not here", h("p", {}, "It was deleted, or the address is wrong."), h("a", { href: "#" }, "All recordings")));
}

function showUnfinished(job, { signal, reload }) {
  const status = job.error ? h("p", { className: "note", role: "alert" }, sentence(job.error)) : meter();
  const stop = async () => {
    await cancel(job);
    location.hash = "";
  };
  show(job.name, placard(job.name, status, !job.error && h("p", {}, "You can leave this page. The work goes on."),
    h("div", { className: "row" }, retryButton(job), button(job.error ? "Remove" : "Cancel", stop))));
  status.update?.(job);
  events.addEventListener("activity", () => {
    const now = server.jobs.find((each) => each.id === job.id);
    if (now?.error === job.error) status.update?.(now);
    else reload();
  }, { signal });
}

/** A link alone would fail in silence, so the server is asked first. The audio may be too large to hold, so is not read. */
async function download(path, { large = false } = {}) {
  const response = await request("GET", path);
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  if (large) await response.body.cancel();
  const href = large ? response.url : URL.createObjectURL(await response.blob());
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function actions(job, editor) {
  const path = `jobs/${job.id}`;
  const formats = [...new Set([...Object.keys(FORMATS), ...server.about.formats])].filter((each) => server.about.formats.includes(each));
  const saving = (format) => () => editor().afterSaving(() => download(`${path}/result?format=${format}`));
  const remove = () => openDialog({
    title: `Delete ${job.name}?`,
    body: h("p", {}, job.uploaded ? "The uploaded copy, the transcript and its corrections are erased. "
      : "The transcript, its corrections and its unedited exports are erased. The recording itself stays where it is. ",
    "This cannot be undone. Voice samples that were taken from it stay under People."),
    yes: "Delete",
    danger: true,
    submit: () => api("DELETE", path).then(() => (location.hash = "")),
  });
  return [
    menu(button([icon("download"), "Download"]), [
      ...formats.map((format) => [FORMATS[format] ?? format, saving(format), format]),
      ["The audio", () => download(`${path}/audio`, { large: true })],
    ]),
    iconButton("bin", "Delete", remove),
  ];
}

export async function showRecording(place) {
  const { id, fields, signal } = place;
  const job = await get(`jobs/${id}`, signal).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
  if (!job) return showGone();
  if (job.state !== "done") return showUnfinished(job, place);

  const state = await get(`jobs/${id}/edits`, signal);
  const sources = [`api/jobs/${id}/audio?converted=auto`, `api/jobs/${id}/audio?converted=true`];
  const onProblem = async () => {
    if (signal.aborted) return;
    if (sources.length) return viewer.player.load(sources.shift());
    const cause = await request("GET", `jobs/${id}/audio?converted=true`, null, signal)
      .then((response) => response.body.cancel().then(() => "This browser cannot play it."), (error) => error.message);
    fill(viewer.notice, `There is nothing to hear. ${cause}`);
  };
  const viewer = new Viewer(state.result, {
    title: job.name,
    facts: [dateOf(job.added), job.expires && `kept until ${new Date(job.expires * 1000).toLocaleString()}`].filter(Boolean),
    actions: actions(job, () => editor),
    onSpeaker: (speaker, paragraph) => editor.chooseSpeaker(speaker, paragraph),
    onProblem,
    signal,
  });
  const editor = new Editor(job, viewer, state, signal);
  show(job.name, viewer.element);
  viewer.player.load(sources.shift());
  viewer.transcript.element.focus({ preventScroll: true });
  if (Number.isFinite(parseFloat(fields.get("t")))) viewer.player.play(parseFloat(fields.get("t")));
  events.addEventListener("changes", () => editor.refresh().catch((error) => error.status === 404 && place.reload()), { signal });
}
