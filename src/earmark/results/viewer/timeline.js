// The timeline, with a lane for each speaker and one for music, and the helpers that all scripts share.
"use strict";

/** An element. Children that are strings are always text, never markup. */
function h(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child != null && child !== false));
  return element;
}

function clock(seconds) {
  const whole = Math.floor(seconds);
  const two = (number) => String(number).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes % 60)}`}:${two(whole % 60)}`;
}

class Timeline {
  static LANE = 30; // pixels, as in the style sheet
  static TICKS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 28800];

  constructor(duration, seek) {
    this.duration = duration || 1;
    this.from = 0;
    this.shown = this.duration;
    this.time = 0;
    this.lanes = [];
    this.labels = h("div", { className: "lane-labels" });
    this.canvas = h("canvas");
    this.playhead = h("div", { className: "playhead" });
    this.ruler = h("div", { className: "ruler", ariaHidden: "true" });
    this.track = h("div", { className: "track", tabIndex: 0, role: "slider", ariaLabel: "Position" });
    Object.assign(this.track, { ariaValueMin: 0, ariaValueMax: Math.round(this.duration) });
    this.track.append(this.canvas, this.playhead);
    this.element = h("div", { className: "timeline" }, this.ruler, h("div", { className: "lanes" }, this.labels, this.track));

    this.track.onpointerdown = this.track.onpointermove = (event) => {
      if (!(event.buttons & 1)) return;
      const box = this.track.getBoundingClientRect();
      seek(this.from + ((event.clientX - box.left) / box.width) * this.shown);
    };
    this.track.onkeydown = (event) => {
      const steps = { ArrowLeft: -5, ArrowRight: 5, PageDown: -60, PageUp: 60, Home: -this.duration, End: this.duration };
      if (!(event.key in steps)) return;
      event.preventDefault();
      seek(this.time + steps[event.key]);
    };
    new ResizeObserver(() => this.draw()).observe(this.track);
  }

  /** Each lane is {label: an element, colour, spans}. */
  setLanes(lanes) {
    this.lanes = lanes;
    this.labels.replaceChildren(...lanes.map((lane) => lane.label));
    this.track.style.height = `${lanes.length * Timeline.LANE}px`;
    this.draw();
  }

  zoom(factor) {
    this.shown = Math.min(this.duration, Math.max(10, this.shown / factor));
    this.centre();
  }

  centre() {
    this.from = Math.max(0, Math.min(this.time - this.shown / 2, this.duration - this.shown));
    this.draw();
  }

  setTime(time) {
    this.time = time;
    if (this.shown < this.duration && (time < this.from || time > this.from + this.shown)) this.centre();
    this.playhead.style.left = this.place(time);
    Object.assign(this.track, { ariaValueNow: Math.floor(time), ariaValueText: clock(time) });
  }

  place(time) {
    return `${Math.min(100, (100 * (time - this.from)) / this.shown)}%`;
  }

  draw() {
    const width = this.track.clientWidth;
    if (!width) return;
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = this.lanes.length * Timeline.LANE * devicePixelRatio;
    const pen = this.canvas.getContext("2d");
    const scale = width / this.shown;
    pen.scale(devicePixelRatio, devicePixelRatio);
    this.lanes.forEach((lane, row) => {
      const top = row * Timeline.LANE + 7;
      pen.fillStyle = "#8881";
      pen.fillRect(0, top, width, 16);
      pen.fillStyle = lane.colour;
      for (const { start, end } of lane.spans) {
        if (end < this.from || start > this.from + this.shown) continue;
        pen.beginPath();
        pen.roundRect((start - this.from) * scale, top, Math.max(1, (end - start) * scale), 16, 3);
        pen.fill();
      }
    });
    const step = Timeline.TICKS.find((seconds) => seconds * scale > 70) ?? this.shown;
    const ticks = [];
    for (let time = Math.ceil(this.from / step) * step; time < this.from + this.shown - 45 / scale; time += step) {
      ticks.push(h("span", {}, clock(time)));
      ticks.at(-1).style.left = `${(time - this.from) * scale}px`;
    }
    this.ruler.replaceChildren(...ticks);
    this.playhead.style.left = this.place(this.time);
  }
}
