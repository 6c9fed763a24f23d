// The profile of one place: the chosen indicator in full, then all of them in brief.

const MANY_INDICATORS = 16;

function placeButton(data, unit) {
  const button = make("button", { type: "button", className: "link" }, data.names[unit]);
  button.dataset.place = data.ids[unit];
  return button;
}

function describePlace(data, unit) {
  const population = data.population[unit];
  const size = !Number.isNaN(population) && `${data.text.population} ${formatNumber(data, population, data.populationMeasure)}`;
  return [data.regions[data.regionCodes[unit]], `${data.text.code} ${data.ids[unit]}`, size].filter(Boolean).join(" · ");
}

function showProfile(data, unit, indicator, past) {
  const holder = byId("profile");
  byId("hint").hidden = unit !== NOWHERE;
  holder.replaceChildren(...(unit === NOWHERE ? [] : new Profile(data, unit, past).parts(indicator)));
  const subject = `${unit} ${indicator}`;
  if (holder.dataset.subject !== subject) holder.closest("aside").scrollTop = 0;
  holder.dataset.subject = subject;
}

const filled = (text, words) => text.replace(/\{(\w+)\}/g, (_, key) => words[key]);
const smallPrint = (...parts) => make("small", {}, parts.filter(Boolean).join(" · "));
const breakable = (label) => label.split(/(?<=_)/).flatMap((part, at) => (at ? [make("wbr"), part] : [part]));
const footnote = (...parts) => make("p", { className: "note" }, parts.filter(Boolean).join(" "));

// A margin is set apart, so that it can go under its value.
function figureCell(text, mark = "") {
  const [value, margin] = text.split("\u00a0±");
  return make("td", { className: "number" }, value, mark, margin ? make("span", { className: "margin" }, `\u00a0±${margin}`) : "");
}

class Profile {
  constructor(data, unit, past) {
    Object.assign(this, { data, unit, past, text: data.profileText });
    this.region = data.regionCodes[unit];
    this.isInside = column(data, "layer:values", 0)[unit] !== data.outside;
    this.comparisons = this.isInside ? data.comparisons : [];
    this.period = past?.periods.at(-1);
    const areas = [
      { title: this.text.region, name: data.regions[this.region], figures: data.regionFigures[this.region] },
      { title: this.text.whole, name: this.text.whole, figures: data.regionFigures[-1] },
    ];
    this.areas = areas.filter((area) => area.figures);
    const notes = data.indicators.map((_, at) => this.notesOf(at, unit));
    // What holds for every value is said once.
    this.shared = notes.length > 1 ? notes[0].filter((note) => notes.every((own) => own.includes(note))) : [];
    this.notes = notes.map((own) => own.filter((note) => !this.shared.includes(note)));
  }

  parts(indicator) {
    const { data, unit, text } = this;
    return [
      make("h3", {}, data.names[unit]),
      footnote(describePlace(data, unit)),
      make("p", {}, [data.remarks[data.remarkCodes[unit]], ...this.shared.map((note) => filled(text.every, { note }))].join(" ")),
      this.chosen(indicator),
      this.past?.profile(indicator, unit) ?? "",
      data.indicators.length > 1 ? this.overview(indicator) : "",
    ];
  }

  notesOf(indicator, unit) {
    const { data } = this;
    const notes = data.cellNotes.map((texts, at) => texts[column(data, `cellNote:${at}`, indicator)[unit] - 1]);
    return [...new Set(notes.filter(Boolean))];
  }

  // As `Profiles.rank`. A regional page has the values for a rank in its region only.
  rankOf(indicator, inRegion) {
    const { data, text } = this;
    const values = column(data, "values", indicator);
    const own = values[this.unit];
    if (Number.isNaN(own) || !this.isInside) return "";
    let [rank, total] = [1, 0];
    for (let other = 0; other < data.count; other++) {
      if (Number.isNaN(values[other]) || (inRegion && data.regionCodes[other] !== this.region)) continue;
      total++;
      if (values[other] > own) rank++;
    }
    const [shown, of] = [rank, total].map((count) => formatNumber(data, count, { unit: "", places: 0 }));
    return total > 1 ? filled(inRegion ? text.rank_in : text.rank, { rank: shown, total: of }) : "";
  }

  // The place above all that it is compared with, on one scale.
  chosen(indicator) {
    const { data, unit, text } = this;
    const { label, longUnit, inCells } = data.indicators[indicator];
    const values = column(data, "values", indicator);
    const place = (other) => ({
      name: placeButton(data, other),
      value: values[other],
      shown: formatValue(data, indicator, other, inCells),
      note: Number.isNaN(values[other]) ? this.notesOf(indicator, other)[0] : "",
    });
    const compared = this.comparisons.map(({ title }, at) => {
      const value = column(data, `comparison:${at}`, indicator)[unit];
      return { name: title, value, shown: formatNumber(data, value, inCells) };
    });
    const areas = this.areas.map(({ name, figures }) => {
      const [shown, note, value] = figures[indicator];
      return { name, value: value ?? NaN, shown, note };
    });
    const highestFirst = (a, b) => Number.isNaN(a.value) - Number.isNaN(b.value) || b.value - a.value;
    const neighbours = neighboursOf(data, unit).map(place).sort(highestFirst);
    const groups = [
      { kind: "against", rows: [{ ...place(unit), name: text.place, note: "" }, ...compared, ...areas] },
      { kind: "neighbours", title: text.neighbours, rows: neighbours, lines: neighbours.length || !this.isInside ? [] : [text.island] },
      ...data.peers.map((_, at) => this.peers(at, place)),
    ].filter(({ rows, lines }) => rows.length || lines.length);
    const hasRegion = data.regions[this.region] && (data.isRegional || data.regions.length > 1);
    const ranks = [!data.isRegional && this.rankOf(indicator, false), hasRegion && this.rankOf(indicator, true)];
    const hasMargins = data[`margins:${indicator}`];
    return make(
      "div",
      { className: "chosen-indicator" },
      make("h4", {}, ...breakable(label), smallPrint(longUnit, this.period)),
      make("ul", {}, ...[ranks.filter(Boolean).join(" · "), ...this.notes[indicator]].filter(Boolean).map((line) => make("li", {}, line))),
      dotTable(groups, values[unit]),
      footnote(
        ...this.comparisons.map((it) => it.note),
        areas.some((it) => it.shown !== "–") && filled(text.formed, { how: data.formed[indicator] }),
        hasMargins && filled(text.margins, { level: data.confidence }),
        ranks.some(Boolean) && text.rank_note,
      ),
    );
  }

  // The places that an analysis sets beside this one, and where it differs from them.
  peers(at, place) {
    const { data, unit } = this;
    const { title, difference, beyond } = data.peers[at];
    const own = (name) => Array.from({ length: data[`${name}:${at}`].length / data.count }, (_, row) => column(data, `${name}:${at}`, row)[unit]);
    const named = (code) => ({ name: beyond[code - 1 - data.count], value: NaN, shown: "–", note: this.text.beyond });
    const rows = own("peerUnits").filter(Boolean).map((code) => (code > data.count ? named(code) : place(code - 1)));
    const theirs = own("peerValues");
    const lines = own("peerIndicators").filter(Boolean).map((code, row) => {
      const { label, measure } = data.indicators[code - 1];
      return filled(difference, { indicator: label, value: formatValue(data, code - 1, unit, measure), theirs: formatNumber(data, theirs[row], measure) });
    });
    return { kind: "peers", title: title.replace(/\s*:$/, ""), rows, lines };
  }

  // Each name has a line to itself, so that a long one squeezes no figure.
  overview(current) {
    const { data, unit, text, areas } = this;
    const titles = [text.place, ...this.comparisons.map((it) => it.title), ...areas.map((it) => it.title)];
    const ways = [...new Set(data.formed)];
    const letter = (how) => (ways.length > 1 ? make("sup", {}, String.fromCharCode(97 + ways.indexOf(how))) : "");
    // The indicator that matters most for the place comes first, and in a long list the chosen one next.
    const first = [data.foremost[unit], data.indicators.length > MANY_INDICATORS ? current : -1].filter((at) => at >= 0);
    const bodies = [...new Set([...first, ...data.indicators.keys()])].map((indicator) => {
      const { label, longUnit, inCells } = data.indicators[indicator];
      const button = make("button", { type: "button", className: "link" }, ...breakable(label));
      button.dataset.indicator = indicator;
      const notes = smallPrint(longUnit, this.rankOf(indicator, data.isRegional), ...this.notes[indicator]);
      return make(
        "tbody",
        { className: indicator === current ? "current" : "" },
        make("tr", {}, make("th", { colSpan: titles.length, scope: "rowgroup" }, button, notes)),
        make(
          "tr",
          {},
          figureCell(formatValue(data, indicator, unit, inCells)),
          ...this.comparisons.map((_, at) => figureCell(formatNumber(data, column(data, `comparison:${at}`, indicator)[unit], inCells))),
          ...areas.map(({ figures }) => figureCell(figures[indicator][0], letter(data.formed[indicator]))),
        ),
      );
    });
    const heads = titles.map((title) => make("th", { className: "number", scope: "col" }, title));
    return make(
      "div",
      { className: "all-indicators" },
      make("h4", {}, text.all, smallPrint(this.period)),
      make("table", {}, make("thead", {}, make("tr", {}, ...heads)), ...bodies),
      ...ways.map((how) => make("p", { className: "note" }, letter(how), " ", filled(text.formed, { how }))),
    );
  }
}

// Groups of named values, each with a dot on one scale. A line marks the place's own value.
function dotTable(groups, own) {
  const known = groups.flatMap(({ rows }) => rows.map((row) => row.value)).filter(Number.isFinite);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const mark = (tag, value) => {
    if (!Number.isFinite(value)) return "";
    return make(tag, { style: `left: ${high > low ? (100 * (value - low)) / (high - low) : 50}%` });
  };
  const across = (tag, properties, content) => make("tr", {}, make(tag, { colSpan: 3, ...properties }, content));
  const bodies = groups.map(({ kind, title, rows, lines = [] }) =>
    make(
      "tbody",
      { className: kind },
      title ? across("th", { scope: "rowgroup" }, title) : "",
      ...rows.map(({ name, value, shown, note }) =>
        make(
          "tr",
          {},
          make("th", { scope: "row" }, name, smallPrint(note)),
          figureCell(shown),
          make("td", { className: "scale" }, make("span", {}, mark("b", own), mark("i", value))),
        ),
      ),
      ...lines.map((line) => across("td", {}, smallPrint(line))),
    ),
  );
  return make("table", {}, ...bodies);
}
