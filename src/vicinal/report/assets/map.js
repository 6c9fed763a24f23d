// The map: its view, its gestures and the outlines drawn over it.

const MOST_ZOOM = 400;
const ZOOM_STEP = 1.6;
const SETTLE_MS = 90;
const DRAG_THRESHOLD = 5;
const HINT_MS = 1800;
// In pixels: a selected place narrower than this gets a ring.
const SMALL_PLACE = 14;

class PlaceMap {
  constructor(data, { onHover, onPick, onSettle }) {
    Object.assign(this, { data, onHover, onPick, onSettle, boxes: unitBoxes(data) });
    this.canvas = byId("map");
    this.painted = make("canvas");
    this.hovered = this.selected = NOWHERE;
    this.listen();
  }

  start(layer) {
    this.layer = layer;
    this.resize();
    new ResizeObserver(() => {
      const { clientWidth, clientHeight } = this.canvas;
      if (clientWidth && (clientWidth !== this.width || clientHeight !== this.height)) this.resize(this.position);
    }).observe(this.canvas);
  }

  resize(position) {
    [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    this.ratio = fitCanvas(this.canvas);
    this.home = this.viewOf(this.data.box, 1.04);
    if (position) this.position = position;
    else this.moveTo(this.home, true);
  }

  // The view in terms that outlast the canvas's size: its zoom, and the point of the map in its middle.
  get position() {
    const { scale, left, top } = this.view;
    return { zoom: scale / this.home.scale, x: (this.canvas.width / 2 - left) / scale, y: (this.canvas.height / 2 - top) / scale };
  }

  set position({ zoom, x, y }) {
    const scale = zoom * this.home.scale;
    this.moveTo({ scale, left: this.canvas.width / 2 - x * scale, top: this.canvas.height / 2 - y * scale }, true);
  }

  viewOf([left, top, right, bottom], room) {
    const { width, height } = this.canvas;
    const scale = Math.min(width / (right - left || 1), height / (bottom - top || 1)) / room;
    return { scale, left: (width - (left + right) * scale) / 2, top: (height - (top + bottom) * scale) / 2 };
  }

  // While a gesture lasts, the last picture is stretched; it is drawn afresh when the gesture pauses.
  moveTo(view, atOnce = false) {
    const [left, top, right, bottom] = this.data.box.map((edge) => edge * view.scale);
    const [x, y] = [this.canvas.width / 2, this.canvas.height / 2];
    this.view = {
      scale: view.scale,
      left: Math.min(x - left, Math.max(x - right, view.left)),
      top: Math.min(y - top, Math.max(y - bottom, view.top)),
    };
    this.canvas.classList.toggle("zoomed", view.scale > this.home.scale);
    clearTimeout(this.timer);
    if (atOnce) return this.settle();
    this.timer = setTimeout(() => this.settle(), SETTLE_MS);
    this.draw();
  }

  settle() {
    this.rasterView = this.view;
    this.raster = rasterise(this.data, this.boxes, this.view, this.canvas.width, this.canvas.height);
    this.colour(this.layer);
    this.onSettle();
  }

  colour(layer) {
    this.layer = layer;
    Object.assign(this.painted, { width: this.raster.width, height: this.raster.height });
    this.painted.getContext("2d").putImageData(colourIn(this.data, this.raster, layer.codes, layer.colours), 0, 0);
    this.draw();
  }

  zoom(factor, x = this.canvas.width / 2, y = this.canvas.height / 2) {
    const { scale, left, top } = this.view;
    if (scale * factor <= this.home.scale * 1.001) return this.moveTo(this.home);
    factor = Math.min(factor, (MOST_ZOOM * this.home.scale) / scale);
    this.moveTo({ scale: scale * factor, left: x - (x - left) * factor, top: y - (y - top) * factor });
  }

  pan(x, y) {
    this.moveTo({ scale: this.view.scale, left: this.view.left + x, top: this.view.top + y });
  }

  select(unit, approach) {
    this.selected = unit;
    if (!approach) return this.draw();
    const view = this.viewOf(this.boxes.subarray(4 * unit, 4 * unit + 4), 7);
    this.moveTo(view.scale > this.home.scale ? view : this.home, true);
  }

  hover(unit) {
    if (unit === this.hovered) return;
    this.hovered = unit;
    this.draw();
  }

  unitAt(x, y) {
    const stretch = this.rasterView.scale / this.view.scale;
    const across = Math.round((x - this.view.left) * stretch + this.rasterView.left);
    const down = Math.round((y - this.view.top) * stretch + this.rasterView.top);
    const { units, width, height } = this.raster;
    return across >= 0 && across < width && down >= 0 && down < height ? units[down * width + across] : NOWHERE;
  }

  draw() {
    const pen = this.canvas.getContext("2d");
    const stretch = this.view.scale / this.rasterView.scale;
    pen.clearRect(0, 0, this.canvas.width, this.canvas.height);
    pen.drawImage(
      this.painted,
      this.view.left - this.rasterView.left * stretch,
      this.view.top - this.rasterView.top * stretch,
      this.painted.width * stretch,
      this.painted.height * stretch,
    );
    this.drawFrames(pen);
    const { ink } = this.data.colours;
    if (this.selected !== NOWHERE) {
      this.outline(pen, neighboursOf(this.data, this.selected), ink, 0.7);
      this.outline(pen, [this.selected], "#fff", 4.5);
      this.outline(pen, [this.selected], ink, 2.2);
      this.drawMarker(pen);
    }
    if (this.hovered !== NOWHERE) this.outline(pen, [this.hovered], ink, 1.4);
  }

  drawMarker(pen) {
    const { scale, left, top } = this.view;
    const [x0, y0, x1, y1] = this.boxes.subarray(4 * this.selected, 4 * this.selected + 4);
    if (Math.max(x1 - x0, y1 - y0) * scale >= SMALL_PLACE * this.ratio) return;
    pen.beginPath();
    pen.arc(((x0 + x1) / 2) * scale + left, ((y0 + y1) / 2) * scale + top, SMALL_PLACE * this.ratio, 0, 2 * Math.PI);
    for (const [strokeStyle, width] of [["#fff", 6], [this.data.colours.marker, 3]]) {
      Object.assign(pen, { strokeStyle, lineWidth: width * this.ratio }).stroke();
    }
  }

  hint(text) {
    const hint = Object.assign(byId("gesture"), { textContent: text, hidden: false });
    clearTimeout(this.hintTimer);
    this.hintTimer = setTimeout(() => (hint.hidden = true), HINT_MS);
  }

  drawFrames(pen) {
    const { scale, left, top } = this.view;
    const { rule, muted } = this.data.colours;
    Object.assign(pen, { fillStyle: muted, lineJoin: "round" });
    pen.font = `${10 * this.ratio}px system-ui, sans-serif`;
    this.data.frames.forEach(([x0, y0, x1, y1], inset) => {
      const [x, y, side] = [x0 * scale + left, y1 * scale + top, (x1 - x0) * scale];
      const label = [this.data.insets[inset], x + 3 * this.ratio, y - 3 * this.ratio, side - 6 * this.ratio];
      Object.assign(pen, { strokeStyle: rule, lineWidth: this.ratio }).strokeRect(x, y0 * scale + top, side, (y1 - y0) * scale);
      Object.assign(pen, { strokeStyle: "#fff", lineWidth: 3 * this.ratio }).strokeText(...label);
      pen.fillText(...label);
    });
  }

  outline(pen, units, colour, width) {
    const { data } = this;
    const { scale, left, top } = this.view;
    pen.beginPath();
    for (const unit of units) {
      for (let ring = startOf(data.unitEnds, unit); ring < data.unitEnds[unit]; ring++) {
        const start = startOf(data.ringEnds, ring);
        pen.moveTo(data.x[start] * scale + left, data.y[start] * scale + top);
        for (let vertex = start + 1; vertex < data.ringEnds[ring]; vertex++) {
          pen.lineTo(data.x[vertex] * scale + left, data.y[vertex] * scale + top);
        }
        pen.closePath();
      }
    }
    Object.assign(pen, { strokeStyle: colour, lineWidth: width * this.ratio, lineJoin: "round" });
    pen.stroke();
  }

  listen() {
    const { canvas } = this;
    const at = (event) => [event.offsetX * this.ratio, event.offsetY * this.ratio];
    const pressed = new Map();
    let travelled = 0;
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      // A second finger makes it no tap.
      travelled = pressed.size ? Infinity : 0;
      pressed.set(event.pointerId, at(event));
    });
    canvas.addEventListener("pointermove", (event) => {
      const [x, y] = at(event);
      if (!pressed.has(event.pointerId)) return this.onHover(this.unitAt(x, y), event);
      const [fromX, fromY] = pressed.get(event.pointerId);
      const other = [...pressed].find(([id]) => id !== event.pointerId)?.[1];
      pressed.set(event.pointerId, [x, y]);
      travelled += Math.hypot(x - fromX, y - fromY) / this.ratio;
      if (other) {
        const before = Math.hypot(fromX - other[0], fromY - other[1]);
        this.pan((x - fromX) / 2, (y - fromY) / 2);
        if (before) this.zoom(Math.hypot(x - other[0], y - other[1]) / before, (x + other[0]) / 2, (y + other[1]) / 2);
      } else if (travelled <= DRAG_THRESHOLD) return;
      else if (event.pointerType === "touch") this.hint(this.data.text.touch_hint);
      else this.pan(x - fromX, y - fromY);
    });
    // One finger scrolls the page. Two are the map's.
    canvas.addEventListener("touchmove", (event) => event.targetTouches.length > 1 && event.cancelable && event.preventDefault(), { passive: false });
    canvas.addEventListener("pointerup", (event) => {
      if (pressed.delete(event.pointerId) && travelled <= DRAG_THRESHOLD) this.onPick(this.unitAt(...at(event)), event);
    });
    canvas.addEventListener("pointercancel", (event) => pressed.delete(event.pointerId));
    canvas.addEventListener("pointerleave", (event) => event.pointerType === "touch" || this.onHover(NOWHERE, event));
    canvas.addEventListener("wheel", (event) => {
      // The wheel alone scrolls the page. A pinch on a touchpad comes with Ctrl.
      if (!event.ctrlKey && !event.metaKey) return this.hint(this.data.text.wheel_hint);
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.0025)), ...at(event));
    }, { passive: false });

    const step = () => canvas.width / 10;
    const keys = {
      "+": () => this.zoom(ZOOM_STEP),
      "=": () => this.zoom(ZOOM_STEP),
      "-": () => this.zoom(1 / ZOOM_STEP),
      0: () => this.moveTo(this.home),
      ArrowLeft: () => this.pan(step(), 0),
      ArrowRight: () => this.pan(-step(), 0),
      ArrowUp: () => this.pan(0, step()),
      ArrowDown: () => this.pan(0, -step()),
      Enter: () => this.onPick(this.unitAt(canvas.width / 2, canvas.height / 2)),
      Escape: () => this.onPick(NOWHERE),
    };
    canvas.addEventListener("keydown", (event) => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key]();
    });
    for (const button of document.querySelectorAll("[data-key]")) button.onclick = keys[button.dataset.key];
  }
}
