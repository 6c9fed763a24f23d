// Ties the map, the scatterplots, the profile and the controls to one choice of indicator and place.

class Explorer {
  constructor(data) {
    this.data = data;
    this.selected = this.hovered = NOWHERE;
    this.choice = byId("indicator");
    this.handlers = { onHover: (unit, event) => this.hover(unit, event), onPick: (unit) => this.select(unit) };
    this.past = data.past && new Past(data, () => this.showLayer());
    this.map = new PlaceMap(data, this.handlers);
    this.map.start(this.layer());
    this.lasting = this.chartsIn(document);
    this.showIndicator();
    this.listen();
  }

  get indicator() {
    return Number(this.choice.value);
  }

  get view() {
    return document.querySelector('[name="view"]:checked').value;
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
    for (const holder of panel.querySelectorAll(".table")) startTable(holder, data.text);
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
    this.choice.value = indicator;
    if (this.data.layers[this.view]?.perIndicator === false) document.querySelector('[name="view"][value="values"]').checked = true;
    this.map.colour(this.layer());
    this.showIndicator();
  }

  select(unit, approach = false) {
    this.selected = unit;
    this.map.select(unit, approach);
    for (const chart of this.charts) chart.mark(unit, this.hovered);
    showProfile(this.data, unit, this.indicator, this.past);
  }

  hover(unit, event) {
    const { data, indicator, map } = this;
    this.hovered = unit;
    map.hover(unit);
    for (const chart of this.charts) chart.mark(this.selected, unit);
    if (unit === NOWHERE) return hideTip();
    const { label, measure } = data.indicators[indicator];
    const lines = this.past?.tip(this.view, indicator, unit) ?? [`${label} · ${formatValue(data, indicator, unit, measure)}`];
    if (this.view !== "values") lines.push(this.labelOf(map.layer, map.layer.codes[unit]));
    showTip(event, data.names[unit], lines.join("\n"));
  }

  listen() {
    const { choice, data } = this;
    choice.onchange = () => this.choose(this.indicator);
    for (const button of document.querySelectorAll("[data-step]")) {
      const step = Number(button.dataset.step);
      button.onclick = () => this.choose(choice.options[(choice.selectedIndex + step + choice.length) % choice.length].value);
    }
    for (const radio of document.querySelectorAll('[name="view"]')) radio.onchange = () => this.showLayer();
    document.addEventListener("click", (event) => {
      const link = event.target.closest("[data-place], [data-indicator]");
      if (!link) return;
      const inProfile = byId("profile").contains(link);
      const unit = data.ids.indexOf(link.dataset.place);
      if (link.dataset.indicator) this.choose(link.dataset.indicator);
      if (unit !== NOWHERE) this.select(unit, true);
      // The profile was rebuilt, and the focus went with the old one.
      if (inProfile) byId("profile").focus({ preventScroll: true });
    });
    window.addEventListener("resize", () => this.charts.forEach((chart) => chart.paint()));
    window.addEventListener("scroll", hideTip, { passive: true });
  }
}

readData().then((data) => {
  for (const holder of document.querySelectorAll(".table")) startTable(holder, data.text);
  startSearch(data);
  if (data.indicators.length) new Explorer(data);
  document.documentElement.dataset.ready = "true";
});
