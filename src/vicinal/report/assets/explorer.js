// Ties the map, the scatterplots, the profile and the controls to one choice of indicator and place.

// In pixels: a place's name and the lines under it.
const PROFILE_IN_VIEW = 180;

class Explorer {
  constructor(data) {
    this.data = data;
    this.selected = this.hovered = NOWHERE;
    this.choice = byId("indicator");
    this.handlers = { onHover: (unit, event) => this.hover(unit, event), onPick: (unit) => this.go(unit) };
    this.radios = [...document.querySelectorAll('[name="view"]')];
    this.menu = byId("other-views");
    this.trail = new Trail(this);
    this.past = data.past && new Past(data, () => this.showLayer(), () => this.trail.add());
    this.map = new PlaceMap(data, {
      ...this.handlers,
      onPick: (unit, event) => this.pick(unit, event),
      onSettle: () => this.isStarted && this.trail.keepPosition(),
    });
    this.map.start(this.layer());
    this.lasting = this.chartsIn(document);
    this.showIndicator();
    this.listen();
    this.trail.follow();
    this.isStarted = true;
  }

  get indicator() {
    return Number(this.choice.value);
  }

  // A region has no map of an indicator for which it has no data.
  get offered() {
    return [...this.choice.options].filter((it) => !it.disabled).map((it) => Number(it.value));
  }

  get view() {
    return this.radios.find((radio) => radio.checked).value;
  }

  // What the address holds.
  get names() {
    const { data, past, view } = this;
    return {
      place: data.ids[this.selected],
      indicator: data.indicators[this.indicator].name,
      layer: view !== "values" && view,
      period: past && !past.slider.disabled && past.periods[past.chosen],
    };
  }

  // A name that the page lacks counts as absent. If it has none of them, nothing changes.
  restore(names, position) {
    const { data, past, radios, choice } = this;
    const unit = data.ids.indexOf(names.get("place"));
    const indicator = data.indicators.findIndex((it) => it.name === names.get("indicator"));
    const view = radios.findIndex((radio) => radio.value === names.get("layer"));
    const period = past?.periods.indexOf(names.get("period")) ?? -1;
    if (Math.max(unit, indicator, view, period) < 0) return false;
    choice.value = this.offered.includes(indicator) ? indicator : this.offered[0];
    radios[Math.max(0, view)].checked = true;
    if (past) past.chosen = period < 0 ? past.last : period;
    this.selected = unit;
    this.map.colour(this.layer());
    this.showIndicator();
    if (position) this.map.position = position;
    else if (unit !== NOWHERE) this.map.select(unit, true);
    return true;
  }

  layer() {
    const { data, indicator } = this;
    return this.past?.layer(this.view, indicator) ?? layerOf(data, this.view, data.layers[this.view].perIndicator ? indicator : 0);
  }

  labelOf(layer, code) {
    if (code === this.data.outside) return this.data.text.outside;
    return code === this.data.noResult ? layer.no_result : layer.labels[code];
  }

  showLegend() {
    const { data } = this;
    const { layer } = this.map;
    if (this.menu) {
      const isChosen = [...this.menu.options].some((option) => option.value === this.view);
      Object.assign(this.menu, { value: isChosen ? this.view : "", className: isChosen ? "chosen" : "" });
    }
    this.past?.showControl(this.view, this.indicator);
    const items = [...new Set(this.past?.codes(this.view, this.indicator) ?? layer.codes)].sort((a, b) => a - b).map((code) => {
      const swatch = make("i", { className: code === data.noResult ? "hatched" : "" });
      swatch.style.backgroundColor = code === data.outside ? data.colours.outside : (layer.colours[code] ?? "");
      return make("li", {}, swatch, this.labelOf(layer, code));
    });
    byId("legend").replaceChildren(...items);
  }

  showLayer() {
    this.map.colour(this.layer());
    this.showLegend();
    if (this.past) this.select(this.selected);
  }

  showIndicator() {
    const { data, indicator } = this;
    const panel = byId("indicator-panel");
    panel.replaceChildren(byId(`indicator-${indicator}`).content.cloneNode(true));
    startBlocks(data, panel, indicator);
    this.charts = [...this.lasting, ...this.chartsIn(panel)];
    this.showLegend();
    this.select(this.selected);
  }

  chartsIn(root) {
    const { data } = this;
    return Array.from(root.querySelectorAll("[data-dots]"), (holder) => {
      const at = data.charts.findIndex((chart) => chart.name === holder.dataset.dots);
      const { codes, colours } = layerOf(data, data.charts[at].layer, data.charts[at].row);
      return new Dots(data, holder, { x: column(data, "dotX", at), y: column(data, "dotY", at), codes, colours, ...this.handlers });
    });
  }

  choose(indicator) {
    if (!this.offered.includes(Number(indicator))) return;
    this.choice.value = indicator;
    if (this.data.layers[this.view]?.perIndicator === false) this.radios[0].checked = true;
    this.map.colour(this.layer());
    this.showIndicator();
  }

  select(unit, approach = false) {
    this.selected = unit;
    this.map.select(unit, approach);
    for (const chart of this.charts) chart.mark(unit, this.hovered);
    showProfile(this.data, unit, this.indicator, this.past);
    startLists(this.data, byId("profile"));
  }

  // From a link or a chart, which may be far from the map.
  go(unit) {
    this.select(unit, unit !== NOWHERE);
    this.trail.add();
    if (unit !== NOWHERE) this.reveal();
  }

  // From the map. A finger has no tooltip to go by, and on a phone the profile lies below the map.
  pick(unit, event) {
    this.select(unit);
    this.trail.add();
    if (unit === NOWHERE || event?.pointerType !== "touch") return;
    this.revealProfile();
    this.hover(unit, event);
  }

  reveal() {
    byId("explore").scrollIntoView();
    if (this.selected !== NOWHERE) this.revealProfile();
  }

  // Scrolls no further than it takes to show the profile's first lines.
  revealProfile() {
    const { top } = byId("profile").closest("aside").getBoundingClientRect();
    const highest = Math.max(0, document.querySelector("nav").getBoundingClientRect().bottom);
    window.scrollBy(0, top - Math.max(highest, Math.min(top, window.innerHeight - PROFILE_IN_VIEW)));
  }

  hover(unit, event) {
    const { data, indicator, map } = this;
    this.hovered = unit;
    map.hover(unit);
    for (const chart of this.charts) chart.mark(this.selected, unit);
    if (unit === NOWHERE) return hideTip();
    // A layer that is not per indicator says which one it is about, if any. A chart's dots are the chosen one's.
    const { perIndicator = true, title } = data.layers[this.view] ?? {};
    const onMap = event.target === map.canvas;
    const about = perIndicator || !onMap ? indicator : (data[`about:${this.view}`]?.[unit] ?? -1);
    const lines = about < 0 ? [] : this.valueLines(about, unit);
    const label = this.labelOf(map.layer, map.layer.codes[unit]);
    if (perIndicator && this.view !== "values") lines.push(label);
    else if (!perIndicator && onMap) lines.unshift(`${title} · ${label}`);
    this.tipScroll = window.scrollY;
    showTip(event, data.names[unit], lines.join("\n"));
  }

  valueLines(indicator, unit) {
    const { label, measure } = this.data.indicators[indicator];
    return this.past?.tip(this.view, indicator, unit) ?? [`${label} · ${formatValue(this.data, indicator, unit, measure)}`];
  }

  listen() {
    const { choice, data } = this;
    const choose = (indicator) => {
      this.choose(indicator);
      this.trail.add();
    };
    choice.onchange = () => choose(this.indicator);
    for (const button of document.querySelectorAll("[data-step]")) {
      const step = Number(button.dataset.step);
      button.onclick = () => choose(this.offered.at((choice.selectedIndex + step) % this.offered.length));
    }
    for (const radio of this.radios) {
      radio.onchange = () => {
        this.showLayer();
        this.trail.add();
      };
    }
    if (this.menu) this.menu.onchange = () => this.radios.find((radio) => radio.value === this.menu.value).click();
    document.addEventListener("click", (event) => {
      const link = event.target.closest("[data-place], [data-indicator]");
      // With a key held down, the browser opens the link in a tab or window of its own.
      if (!link || (link.href && (event.ctrlKey || event.metaKey || event.shiftKey))) return;
      event.preventDefault();
      const inProfile = byId("profile").contains(link);
      const unit = data.ids.indexOf(link.dataset.place);
      if (link.dataset.indicator) this.choose(link.dataset.indicator);
      if (unit !== NOWHERE) this.select(unit, true);
      this.trail.add();
      const isAway = !link.closest(".controls, .workspace") && !inProfile;
      if (isAway) this.reveal();
      else if (unit !== NOWHERE) this.revealProfile();
      // The focus was on a link that is now out of sight, or went with the old profile.
      if (isAway || inProfile) byId("profile").focus({ preventScroll: true });
    });
    window.addEventListener("resize", () => this.charts.forEach((chart) => chart.paint()));
    window.addEventListener("scroll", () => window.scrollY === this.tipScroll || hideTip(), { passive: true });
  }
}

readData().then((data) => {
  startBlocks(data, document.querySelector("main"));
  startOverflow(data.text);
  startSearch(data);
  if (data.indicators.length) new Explorer(data);
  document.documentElement.dataset.ready = "true";
});
