// Starts the viewer in an exported file, which holds no audio.
import { fill, h } from "./dom.js";
import { Viewer } from "./viewer.js";

const { result, name, address } = JSON.parse(document.getElementById("data").textContent);
const viewer = new Viewer(result, { title: name || "Recording", onProblem: askForAudio });

function askForAudio() {
  const picker = h("input", { type: "file", ariaLabel: "Choose the recording" });
  picker.onchange = () => {
    fill(viewer.notice);
    viewer.player.load(URL.createObjectURL(picker.files[0]));
  };
  fill(viewer.notice,
    h("p", {}, "This file holds no sound. To listen, it needs ", name ? h("bdi", {}, name) : "the recording",
      " in the same folder, or chosen here. If it is there, this browser cannot play it: choose a copy as MP3 or FLAC."),
    picker);
}

fill(document.querySelector("main"), viewer.element);
if (address) {
  viewer.summary.append(" · plays the recording of this name from the same folder");
  viewer.player.load(`./${address}`);
} else askForAudio();
