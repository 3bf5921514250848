// One metric's card: its title, newest values, plot, tooltip and zoom.

import { changeRow, changesOf } from "./changes.js";
import { byId, fill, make } from "../dom.js";
import { duration, short } from "./format.js";
import { plot } from "./plot.js";
import { titleOf } from "./sections.js";
import { nearest, pointsOf } from "./series.js";

const MOST_VALUES = 3; // beside the title
const LEAST_DRAG = 8; // pixels
const NEAR_A_CHANGE = 6; // pixels

export class Chart {
  #view;
  #series = [];
  #stale = false;
  #inSight = false;
  #x;
  #dragFrom = null;

  constructor(metric, zoom) {
    this.metric = metric;
    const enlarge = () => this.card.classList.toggle("large");
    const title = make("button", { className: "clip", title: metric, onclick: enlarge }, titleOf(metric));
    this.values = make("output", { ariaLive: "off" });
    this.canvas = make("canvas", { role: "img" });
    const caption = make("figcaption", {}, title, this.values);
    this.card = make("figure", { className: "card chart" }, caption, this.canvas);
    this.card.dataset.metric = metric;
    this.#listen(zoom);
  }

  /** Only what is in sight is drawn: the page shares its cores with training. */
  show(view) {
    [this.#view, this.#stale] = [view, true];
    this.#refresh();
  }

  #refresh() {
    if (!this.#stale || !this.#inSight) return;
    this.#stale = false;
    this.#series = this.#view.lines
      .map((line) => ({ ...line, points: pointsOf(line, this.metric, this.#view) }))
      .filter(({ points }) => points.length);
    const newest = ({ colour, name, points }) =>
      make("span", { title: name, style: { color: colour } }, short(points.at(-1).y));
    fill(this.values, this.#series.length > MOST_VALUES ? [] : this.#series.map(newest));
    const counts = this.#series.map(({ name, points }) => `${points.length} points of ${name}`);
    this.canvas.ariaLabel = `${titleOf(this.metric)}: ${counts.join(", ")}`;
    this.#draw();
  }

  #draw(pointer = {}) {
    if (this.#inSight && this.canvas.clientWidth) this.#x = plot(this.canvas, this.#series, this.#view, pointer);
  }

  #listen(zoom) {
    const { canvas } = this;
    const sight = new IntersectionObserver((entries) => {
      this.#inSight = entries.at(-1).isIntersecting;
      this.#refresh();
    }, { rootMargin: "80px" });
    sight.observe(canvas);
    new ResizeObserver(() => this.show(this.#view)).observe(canvas);
    canvas.onpointerdown = (event) => {
      if (event.button) return;
      this.#dragFrom = event.offsetX;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => this.#point(event);
    canvas.onpointerup = ({ offsetX }) => {
      const ends = [this.#dragFrom ?? offsetX, offsetX].sort((a, b) => a - b);
      this.#dragFrom = null;
      if (this.#x && ends[1] - ends[0] >= LEAST_DRAG) zoom(ends.map(this.#x.from));
    };
    canvas.ondblclick = () => zoom(null);
    canvas.onpointerleave = () => {
      this.#dragFrom = null;
      byId("tip").hidden = true;
      this.#draw();
    };
  }

  #point({ offsetX, clientX, clientY }) {
    if (!this.#x || !this.#series.length) return;
    const at = this.#x.from(offsetX);
    const marks = this.#series.map(({ points }) => nearest(points, at));
    this.#draw({ marks, selection: this.#dragFrom === null ? null : [this.#dragFrom, offsetX] });
    const { x } = nearest(marks, at);
    const rows = this.#series.map(({ name, colour }, index) => {
      const { raw, band } = marks[index];
      const value = short(raw, 4) + (band ? ` (${band.map((end) => short(end)).join(" to ")})` : "");
      return make("div", {}, make("span", { className: "clip", style: { color: colour } }, name), value);
    });
    const where = this.#view.axis === "steps" ? `${short(x, 4)} steps` : duration(x, 3);
    const near = (change) => Math.abs(this.#x.to(change[this.#view.axis]) - offsetX) <= NEAR_A_CHANGE;
    const changes = changesOf(this.#series).filter(near).slice(0, MOST_VALUES).map(changeRow);
    const tip = byId("tip");
    tip.replaceChildren(make("div", { className: "muted" }, where), ...rows, ...changes);
    tip.hidden = false;
    const beside = (pointer, size, room) => (pointer + size + 22 > room ? pointer - size - 14 : pointer + 14);
    tip.style.left = `${Math.max(beside(clientX, tip.offsetWidth, innerWidth), 0)}px`;
    tip.style.top = `${Math.max(beside(clientY, tip.offsetHeight, innerHeight), 0)}px`;
  }
}
