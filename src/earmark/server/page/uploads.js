// Sends recordings to the server, one at a time, each as soon as there is room for it.
import { poll, server } from "./activity.js";
import { events, get, pause, query, refusal } from "./api.js";

const RETRY = 1000; // milliseconds

/** The files that the server does not have yet, in the shape of its jobs. One that was refused stays, with its `error`. */
export const uploads = new Set();
let sending = Promise.resolve();
let count = 0;

const changed = () => events.dispatchEvent(new Event("activity"));

export function dismiss(upload) {
  uploads.delete(upload);
  upload.request?.abort();
  changed();
}

function send(upload) {
  const request = (upload.request = new XMLHttpRequest()); // unlike fetch, it reports an upload's progress
  request.upload.onprogress = ({ loaded, total }) => {
    Object.assign(upload, { state: "running", stage: `Uploading · ${Math.floor((100 * loaded) / total)}%`, fraction: null });
    changed();
  };
  request.open("POST", `api/jobs?${query({ name: upload.name })}`);
  request.responseType = "json";
  request.send(upload.file);
  return new Promise((resolve, reject) => {
    request.onloadend = () => (request.status === 202 ? resolve(request.response) : reject(refusal(request.status, request.response)));
  });
}

async function sendWhenThereIsRoom(upload) {
  const limit = server.about.max_upload;
  if (upload.file.size > limit) throw new Error(`It is over the limit of ${limit / 1e6} MB.`);
  await upload.file.slice(0, 1).arrayBuffer().catch(() => Promise.reject(new Error("It is a folder, or cannot be read.")));
  for (; uploads.has(upload); await pause(RETRY)) {
    try {
      if ((await get("activity")).room && uploads.has(upload)) return await send(upload);
    } catch (error) {
      if (![0, 401, 429].includes(error.status)) throw error; // those pass, so the file waits
    }
    Object.assign(upload, { state: "queued", stage: "Waiting to be sent; keep this page open" });
    changed();
  }
}

function add(files) {
  for (const file of files) {
    const upload = { id: `upload-${count++}`, name: file.name, state: "queued", stage: "Waiting to be sent", file };
    uploads.add(upload);
    sending = sending.then(() => sendWhenThereIsRoom(upload)).then((job) => {
      uploads.delete(upload);
      if (job) server.jobs.push(job);
      if (job && files.length === 1 && !location.hash) location.hash = job.id;
    }, (error) => Object.assign(upload, { state: "failed", error: error.message })).then(changed);
  }
  sending.then(poll);
  location.hash = "";
  changed();
}

/** Takes files from the button, and those dropped anywhere. An open dialog gets them instead. */
export function acceptFiles() {
  const picker = document.getElementById("files");
  document.getElementById("add").onclick = () => picker.click();
  picker.onchange = () => {
    add([...picker.files]);
    picker.value = "";
  };
  const onDrag = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    const [dialog, { files }] = [document.querySelector("dialog"), event.dataTransfer];
    document.body.classList.toggle("dragging", event.type === "dragover" && !dialog);
    if (event.type !== "drop" || !server.about) return;
    if (!dialog) return add([...files]);
    const input = dialog.querySelector("input[type=file]:enabled");
    if (input) Object.assign(input, { files }).dispatchEvent(new Event("input", { bubbles: true }));
  };
  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, onDrag);
  addEventListener("beforeunload", (event) => [...uploads].some((each) => !each.error) && event.preventDefault());
}
