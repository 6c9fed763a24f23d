// The periods of a dated study: the map's period control, and a place's series. Only such pages have this file.

const CHART = { width: 420, height: 170, left: 52, right: 408, top: 10, bottom: 148 };

class Past {
  constructor(data, onChange, onRelease) {
    Object.assign(this, data.past, { data, slider: byId("period") });
    this.last = this.periods.length - 1;
    this.slider.max = this.slider.value = this.chosen = this.last;
    this.slider.oninput = () => {
      this.chosen = Number(this.slider.value);
      onChange();
    };
    this.slider.onchange = onRelease;
  }

  // A number per period, out of the steps in rank that render/past.py packs.
  series(kind, indicator, unit) {
    const { data } = this;
    const name = `past:${kind}:${indicator}`;
    let rank = 0;
    return this.periods.map((_, at) => (data[name] ? data[`${name}:distinct`][(rank += signed(column(data, name, at)[unit]))] : NaN));
  }

  flagsOf(indicator, unit, at) {
    const [words, isBreak] = this.flags[this.data[`past:flags:${indicator}`]?.[at * this.data.count + unit] ?? 0];
    return { words, isBreak };
  }

  written(indicator, unit, at, measure) {
    const [value, margin] = ["values", "margins"].map((kind) => this.series(kind, indicator, unit)[at]);
    return withMargin(this.data, value, margin, measure);
  }

  // Nothing for a view that exists only for the current period.
  layer(view, indicator) {
    const legend = this.indicators[indicator].legends[view];
    return legend && { ...legend, codes: column(this.data, `past:layer:${view}:${indicator}`, this.chosen) };
  }

  // The legend lists the classes of every period, so that it stays put.
  codes(view, indicator) {
    const all = this.data[`past:layer:${view}:${indicator}`];
    return all && (view === "values" ? all : all.subarray(this.data.count));
  }

  // The period that a view of change compares with, if it is before the chosen one.
  start(view, indicator) {
    const { first } = this.indicators[indicator];
    const start = { "since-previous": this.periods[this.chosen - 1], "since-first": first }[view];
    return start < this.periods[this.chosen] ? start : undefined;
  }

  showControl(view, indicator) {
    const { slider, text } = this;
    slider.disabled = !this.indicators[indicator].legends[view];
    slider.value = slider.disabled ? this.last : this.chosen;
    const [period, start] = [this.periods[slider.value], this.start(view, indicator)];
    slider.ariaValueText = period;
    let caption = slider.disabled ? text.only_current : text.values;
    if (!slider.disabled && view !== "values") caption = start ? text.change : text.no_earlier;
    byId("period-name").textContent = period;
    byId("period-note").textContent = `${caption.replace("{period}", period).replace("{start}", start)} ${this.note}`;
  }

  tip(view, indicator, unit) {
    const { label, measure } = this.data.indicators[indicator];
    const shown = [this.periods.indexOf(this.start(view, indicator)), Number(this.slider.value)].filter((at) => at >= 0);
    const line = (at) => [this.periods[at], this.written(indicator, unit, at, measure), this.flagsOf(indicator, unit, at).words];
    return [label, ...shown.map((at) => line(at).filter(Boolean).join(" · "))];
  }

  // The place, then its neighbours' median, its region and the whole map, where the page has them.
  lines(indicator, unit) {
    const { data, text } = this;
    const { whole, regions, areTotals } = this.indicators[indicator];
    const around = neighboursOf(data, unit).map((other) => this.series("values", indicator, other));
    const region = data.regions[data.regionCodes[unit]];
    const numbers = (values) => values?.map((value) => value ?? NaN);
    const lines = [
      { name: data.names[unit], values: this.series("values", indicator, unit), style: "own" },
      { name: text.neighbours, values: this.periods.map((_, at) => median(around.map((it) => it[at]))), style: "neighbours" },
      { name: region, values: numbers(new Map(regions).get(region)), style: "region" },
      { name: text.whole, values: numbers(whole), style: "whole" },
    ].filter((line, at) => !at || line.values?.some(Number.isFinite));
    // Totals differ in size, so the others are drawn from the place's own first value.
    for (const line of lines) {
      const start = line.values.findIndex((value, at) => value > 0 && lines[0].values[at] > 0);
      line.drawn = areTotals && line !== lines[0] ? line.values.map((value) => (value * lines[0].values[start]) / line.values[start]) : line.values;
    }
    return lines;
  }

  profile(indicator, unit) {
    const { data, text, periods } = this;
    const { label, measure, inCells } = data.indicators[indicator];
    const { formed, areTotals } = this.indicators[indicator];
    const lines = this.lines(indicator, unit);
    const flags = periods.map((_, at) => this.flagsOf(indicator, unit, at));
    const margins = this.series("margins", indicator, unit);
    const marks = [
      ["break", flags.some((it) => it.isBreak)],
      ["flagged", flags.some((it, at) => it.words && !it.isBreak && Number.isFinite(lines[0].values[at]))],
      ["gap", lines[0].values.some(Number.isNaN)],
      ["margin", margins.some(Number.isFinite)],
    ].filter(([, used]) => used);
    const keys = [...lines, ...marks.map(([style]) => ({ style, name: text[style] }))];
    const number = (content) => make("td", { className: "number" }, ...content);
    const rows = periods.map((period, at) =>
      make(
        "tr",
        {},
        make("th", { scope: "row" }, period),
        number([this.written(indicator, unit, at, inCells), make("small", {}, flags[at].words)]),
        ...lines.slice(1).map((line) => number([formatNumber(data, line.values[at], inCells)])),
      ),
    );
    const heads = [make("th", {}, text.period), ...lines.map((line) => make("th", { className: "number" }, line.name))];
    const table = make("table", {}, make("thead", {}, make("tr", {}, ...heads)), make("tbody", {}, ...rows.reverse()));
    const details = make("details", { open: Boolean(this.isOpen) }, make("summary", {}, text.numbers), table);
    details.ontoggle = () => (this.isOpen = details.open);
    return make(
      "div",
      { className: "series" },
      make("h4", {}, data.profileText.series, make("small", {}, measure.unit)),
      this.chart(lines, flags, margins, label),
      make("ul", {}, ...keys.map(({ name, style }) => make("li", {}, keyOf(style), name))),
      make("p", { className: "note" }, [formed, areTotals && text.totals].filter(Boolean).join(" ")),
      details,
    );
  }

  chart(lines, flags, margins, label) {
    const { periods, times, last } = this;
    const { width, height, left, right, top, bottom } = CHART;
    const own = lines[0].values;
    const ends = own.flatMap((value, at) => [value - margins[at], value + margins[at]]);
    const ticks = ticksOver([...lines.flatMap((line) => line.drawn), ...ends].filter(Number.isFinite));
    const x = (at) => left + 8 + ((right - left - 16) * (times[at] - times[0])) / (times[last] - times[0]);
    const y = (value) => bottom - ((bottom - top) * (value - ticks[0])) / (ticks.at(-1) - ticks[0]);
    const path = (style, d) => drawn("path", { class: style, d });
    const each = (test, shape) => periods.map((_, at) => (test(at) ? shape(at) : "")).join("");
    const has = (at) => Number.isFinite(own[at]);
    const curve = ({ drawn: values, style }) => {
      const joins = (at) => Number.isFinite(values[at - 1]) && !(style === "own" && flags[at].isBreak);
      return path(style, each((at) => Number.isFinite(values[at]), (at) => `${joins(at) ? "L" : "M"}${x(at)} ${y(values[at])}h.01`));
    };
    let free = Infinity;
    const named = [...periods.keys()].reverse().filter((at) => x(at) <= free && (free = x(at) - 7 * periods[at].length - 14));
    const dot = (at) => `M${x(at)} ${y(own[at])}h.01`;
    return drawn(
      "svg",
      { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
      path("chosen", `M${x(Number(this.slider.value))} ${top}V${bottom}`),
      path("grid", ticks.map((tick) => `M${left} ${y(tick)}H${right}`).join("")),
      ...ticks.map((tick) => drawn("text", { x: left - 4, y: y(tick) + 4, "text-anchor": "end" }, tickLabel(tick))),
      ...named.map((at) => drawn("text", { x: Math.min(x(at), width - 3.3 * periods[at].length), y: bottom + 17, "text-anchor": "middle" }, periods[at])),
      path("break", each((at) => flags[at].isBreak, (at) => `M${(x(Math.max(0, at - 1)) + x(at)) / 2} ${top}V${bottom}`)),
      path("margin", each((at) => has(at) && margins[at] >= 0, (at) => `M${x(at)} ${y(own[at] - margins[at])}V${y(own[at] + margins[at])}`)),
      ...lines.map(curve).reverse(),
      path("point", each(has, dot)),
      path("flagged", each((at) => has(at) && flags[at].words && !flags[at].isBreak, (at) => ring(x(at), y(own[at])))),
      path("gap", each((at) => !has(at), (at) => cross(x(at), bottom))),
    );
  }
}

const ring = (x, y) => `M${x - 3.5} ${y}a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0`;
const cross = (x, y) => `M${x - 3} ${y - 3}l6 6m0-6l-6 6`;

function keyOf(style) {
  const d = { break: "M10 0V12", margin: "M10 0V12", flagged: ring(10, 6), gap: cross(10, 6) }[style] ?? "M1 6H19";
  return drawn("svg", { viewBox: "0 0 20 12", "aria-hidden": true }, drawn("path", { class: style, d }));
}

function drawn(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function median(values) {
  const known = values.filter(Number.isFinite).sort((a, b) => a - b);
  const middle = (known[(known.length - 1) >> 1] + known[known.length >> 1]) / 2;
  // As precise as the values that it comes from.
  return Math.abs(middle) >= 1000 ? Math.round(middle) : Number(middle.toPrecision(3));
}

// Round ticks that enclose the values.
function ticksOver(values) {
  const [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 1];
  const span = Math.max(high - low, Math.abs(high) / 100) || 1;
  const power = 10 ** Math.floor(Math.log10(span / 4));
  const step = power * [1, 2, 5, 10].find((size) => span / (power * size) <= 4.001);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(2, Math.ceil(high / step) - first + 1) }, (_, at) => (first + at) * step);
}

function tickLabel(tick) {
  const notation = Math.abs(tick) >= 1e15 || (tick && Math.abs(tick) < 1e-4) ? "scientific" : Math.abs(tick) >= 1e6 ? "compact" : "standard";
  return tick.toLocaleString(document.documentElement.lang, { notation, maximumSignificantDigits: 5 }).replace("-", "−");
}
