// The audio, and the bar at the foot of the window that controls it.
import { clock, fill, h, icon } from "./dom.js";
import { strip } from "./lanes.js";

const SILENCE = 1500; // milliseconds of playing, after which some sound must have been decoded

export class Player {
  /** `onTime` is told each new position, and whether it was jumped to. `onProblem` is told when nothing can be heard. */
  constructor(duration, { onTime, onProblem }) {
    Object.assign(this, { duration, onTime, time: 0, stopAt: Infinity });
    const audio = (this.audio = h("audio", { preload: "metadata", onerror: onProblem }));
    const button = h("button", { className: "play-button", ariaLabel: "Play", onclick: () => this.toggle() }, icon("play"));
    audio.onplay = audio.onpause = audio.onemptied = () => {
      button.ariaLabel = audio.paused ? "Play" : "Pause";
      fill(button, icon(audio.paused ? "play" : "pause"));
      this.follow();
    };
    audio.ontimeupdate = () => this.follow(); // a hidden tab gets no animation frames
    // In Chromium, a video whose sound it cannot decode plays without an error: in silence, or at once to its end.
    const checkForSound = () => audio.webkitAudioDecodedByteCount === 0 && onProblem();
    audio.onplaying = () => setTimeout(() => !audio.paused && audio.readyState > 2 && checkForSound(), SILENCE);
    audio.onended = checkForSound;

    this.position = h("input", { type: "range", ariaLabel: "Position", max: duration, step: "any", value: 0 });
    this.position.oninput = () => this.seek(this.position.valueAsNumber);
    this.position.onkeydown = (event) => {
      const step = { ArrowLeft: -5, ArrowRight: 5, PageDown: -60, PageUp: 60 }[event.key];
      if (!step) return;
      event.preventDefault();
      this.seek(this.time + step);
    };
    this.overview = h("div", { className: "overview" });
    this.readout = h("span", { className: "readout" });
    const speed = h("select", { ariaLabel: "Speed" },
      [0.75, 1, 1.25, 1.5, 2].map((rate) => h("option", { value: rate, selected: rate === 1 }, `${rate}×`)));
    speed.onchange = () => (audio.playbackRate = audio.defaultPlaybackRate = Number(speed.value));
    this.element = h("div", { className: "player" },
      audio, button, h("div", { className: "scrubber" }, this.overview, this.position), this.readout, speed);
  }

  setOverview(layers) {
    fill(this.overview, strip(layers, this.duration));
  }

  load(address) {
    const playing = !this.audio.paused;
    this.audio.src = address;
    this.audio.currentTime = this.time;
    if (playing) this.play();
  }

  seek(time) {
    this.audio.currentTime = time = Math.max(0, Math.min(time, this.duration));
    this.stopAt = Infinity;
    this.show(time, true);
  }

  play(from, until = Infinity) {
    if (from != null) this.seek(from);
    this.stopAt = until;
    this.audio.play().catch(() => {}); // a missing recording is reported where its source fails
  }

  toggle() {
    if (this.audio.paused) this.play();
    else this.audio.pause();
  }

  follow() {
    cancelAnimationFrame(this.frame);
    if (this.audio.paused) return;
    if (this.audio.currentTime >= this.stopAt) return this.audio.pause();
    if (this.audio.readyState) this.show(this.audio.currentTime, false);
    this.frame = requestAnimationFrame(() => this.follow());
  }

  show(time, jumped) {
    this.time = this.position.value = time;
    const readout = `${clock(time)} / ${clock(this.duration)}`;
    if (this.readout.textContent !== readout) this.readout.textContent = this.position.ariaValueText = readout;
    this.onTime(time, jumped);
  }
}
