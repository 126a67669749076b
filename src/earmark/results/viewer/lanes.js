// The timeline, with a lane for each speaker and one for music.
import { clock, fill, h, iconButton, reconcile, svg } from "./dom.js";

const TICKS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 28800]; // seconds
const TICK_WIDTH = 70; // pixels, at least

/** Draws each {colour, spans} in one picture whose horizontal unit is the second. */
export function strip(layers, duration) {
  const shapes = layers.map(({ colour, spans }) => {
    const shape = svg("path", { d: spans.map(({ start, end }) => `M${start} 0H${end}V1H${start}z`).join("") });
    shape.style.color = colour;
    return shape;
  });
  return svg("svg", { class: "strip", viewBox: `0 0 ${duration || 1} 1`, preserveAspectRatio: "none" }, ...shapes);
}

export class Lanes {
  constructor(duration, seek) {
    Object.assign(this, { duration: duration || 1, shown: duration || 1, from: 0, time: 0, seek });
    this.ruler = h("div", { className: "ruler", ariaHidden: "true" });
    this.rows = h("div", { className: "lanes" });
    const zoom = h("div", { className: "zoom" },
      iconButton("minus", "Zoom out", () => this.zoom(1 / 3)), iconButton("plus", "Zoom in", () => this.zoom(3)));
    this.element = h("section", { className: "timeline card", ariaLabel: "Speakers" },
      h("div", { className: "lane" }, zoom, this.ruler), this.rows);
    new ResizeObserver(() => this.draw()).observe(this.ruler);
  }

  /** Each lane is {label: an element, note, colour, spans}. */
  set(lanes) {
    const point = (event) => {
      if (!(event.buttons & 1)) return;
      const box = event.currentTarget.getBoundingClientRect();
      this.seek(this.from + ((event.clientX - box.left) / box.width) * this.shown);
    };
    reconcile(this.rows, lanes, (lane) => [lane.label.outerHTML, lane.note, lane.spans], (lane) => h("div", { className: "lane" },
      h("div", { className: "lane-label" }, lane.label, h("small", {}, lane.note)),
      h("div", { className: "track", onpointerdown: point, onpointermove: point }, strip([lane], this.duration))));
    this.draw();
  }

  zoom(factor) {
    this.shown = Math.min(this.duration, Math.max(10, this.shown / factor));
    this.from = Math.max(0, Math.min(this.time - this.shown / 2, this.duration - this.shown));
    this.draw();
  }

  show(time) {
    this.time = time;
    if (this.shown < this.duration && (time < this.from || time > this.from + this.shown)) this.zoom(1);
    this.rows.style.setProperty("--at", this.place(time));
  }

  place(time) {
    return `${Math.min(100, (100 * (time - this.from)) / this.shown)}%`;
  }

  draw() {
    for (const each of this.rows.querySelectorAll(".strip")) each.setAttribute("viewBox", `${this.from} 0 ${this.shown} 1`);
    const pixels = this.ruler.clientWidth / this.shown; // for each second
    const step = TICKS.find((seconds) => seconds * pixels > TICK_WIDTH) ?? this.shown;
    const ticks = [];
    for (let time = Math.ceil(this.from / step) * step; time < this.from + this.shown - 45 / pixels; time += step) {
      ticks.push(h("span", { "--at": this.place(time) }, clock(time)));
    }
    fill(this.ruler, ticks);
    this.rows.style.setProperty("--at", this.place(this.time));
  }
}
