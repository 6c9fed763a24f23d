// One dot per place, on a canvas over a chart whose axes and lines are already drawn.

// Positions come in half units of the chart's viewBox; 0 means no dot.
const DOT_STEPS = 2;
const DOT_REACH = 10;

class Dots {
  constructor(data, holder, { x, y, codes, colours, onHover, onPick }) {
    Object.assign(this, { data, x, y, codes, colours });
    this.viewWidth = holder.querySelector("svg").viewBox.baseVal.width;
    this.canvas = holder.querySelector("canvas");
    this.painted = make("canvas");
    this.selected = this.hovered = NOWHERE;
    this.canvas.onpointermove = (event) => onHover(this.nearest(event), event);
    this.canvas.onpointerleave = (event) => onHover(NOWHERE, event);
    this.canvas.onclick = (event) => onPick(this.nearest(event));
    this.paint();
  }

  paint() {
    this.ratio = fitCanvas(this.canvas);
    this.scale = this.canvas.width / this.viewWidth / DOT_STEPS;
    Object.assign(this.painted, { width: this.canvas.width, height: this.canvas.height });
    const pen = this.painted.getContext("2d");
    const radius = this.ratio * (this.data.count > 2000 ? 1.3 : 2.4);
    pen.globalAlpha = 0.8;
    // Plain dots are small and go at the back. A spot gets one dot per class.
    const isPlain = (code) => this.colours[code] === this.data.colours.plain;
    for (const code of [...this.colours.keys()].sort((a, b) => isPlain(b) - isPlain(a) || b - a)) {
      const taken = new Set();
      pen.fillStyle = isPlain(code) ? this.data.colours.dot : this.colours[code];
      for (let unit = 0; unit < this.data.count; unit++) {
        if (this.codes[unit] !== code || !this.x[unit]) continue;
        const spot = ((this.x[unit] >> 2) << 12) | (this.y[unit] >> 2);
        if (taken.has(spot)) continue;
        taken.add(spot);
        this.circle(pen, unit, isPlain(code) ? radius : 1.3 * radius);
        pen.fill();
      }
    }
    this.draw();
  }

  circle(pen, unit, radius) {
    pen.beginPath();
    if (unit !== NOWHERE && this.x[unit]) pen.arc(this.x[unit] * this.scale, this.y[unit] * this.scale, radius, 0, 2 * Math.PI);
  }

  mark(selected, hovered) {
    if (selected === this.selected && hovered === this.hovered) return;
    Object.assign(this, { selected, hovered });
    this.draw();
  }

  draw() {
    const pen = this.canvas.getContext("2d");
    pen.clearRect(0, 0, this.canvas.width, this.canvas.height);
    pen.drawImage(this.painted, 0, 0);
    const neighbours = this.selected === NOWHERE ? [] : neighboursOf(this.data, this.selected);
    const rings = [...neighbours.map((unit) => [unit, 3.2, 1]), [this.hovered, 5, 1.4], [this.selected, 7, 2.4]];
    pen.strokeStyle = this.data.colours.ink;
    for (const [unit, radius, width] of rings) {
      pen.lineWidth = width * this.ratio;
      this.circle(pen, unit, radius * this.ratio);
      pen.stroke();
    }
  }

  nearest(event) {
    const [x, y] = [event.offsetX, event.offsetY].map((offset) => (offset * this.ratio) / this.scale);
    let best = NOWHERE;
    let least = ((DOT_REACH * this.ratio) / this.scale) ** 2;
    for (let unit = 0; unit < this.data.count; unit++) {
      const distance = (this.x[unit] - x) ** 2 + (this.y[unit] - y) ** 2;
      if (this.x[unit] && distance < least) [best, least] = [unit, distance];
    }
    return best;
  }
}
