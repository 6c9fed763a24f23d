// The search box, and the profile of one place against its neighbours.

const MOST_MATCHES = 40;
const MANY_INDICATORS = 16;

function placeButton(data, unit, ...extra) {
  const button = make("button", { type: "button", className: "link" }, data.names[unit], ...extra);
  button.dataset.place = data.ids[unit];
  return button;
}

function describePlace(data, unit) {
  return [data.regions[data.regionCodes[unit]], `${data.text.code} ${data.ids[unit]}`].filter(Boolean).join(" · ");
}

function startSearch(data) {
  const [input, list] = [byId("search"), byId("matches")];
  let keys;
  input.addEventListener("input", () => {
    keys ??= [...data.names.entries(), ...data.otherNames].map(([unit, name]) => [unit, folded(name)]);
    const query = folded(input.value).trim();
    // Whole names and codes first, then beginnings, then the rest.
    const tiers = [[], [], []];
    for (const [unit, key] of query ? keys : []) {
      const position = key.indexOf(query);
      if (key === query || data.ids[unit].toLowerCase() === query) tiers[0].push(unit);
      else if (position >= 0) tiers[position ? 2 : 1].push(unit);
    }
    const shown = [...new Set(tiers.flat())].slice(0, MOST_MATCHES);
    const items = shown.map((unit) => make("li", {}, placeButton(data, unit, make("small", {}, describePlace(data, unit)))));
    list.replaceChildren(...(query && !items.length ? [make("li", { className: "note" }, data.text.no_match)] : items));
  });
  input.parentElement.addEventListener("keydown", (event) => {
    const stops = [input, ...list.querySelectorAll("button")];
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move) stops.at((stops.indexOf(event.target) + move) % stops.length).focus();
    else if (event.key === "Enter" && event.target === input) stops[1]?.click();
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });
  function close() {
    if (list.contains(document.activeElement)) input.focus();
    list.replaceChildren();
  }
  document.addEventListener("click", (event) => event.target === input || close());
}

function showProfile(data, unit, current, past) {
  byId("hint").hidden = unit !== NOWHERE;
  if (unit === NOWHERE) return byId("profile").replaceChildren();
  const { text } = data;
  const neighbours = neighboursOf(data, unit);
  const facts = [describePlace(data, unit)];
  const population = data.population[unit];
  if (!Number.isNaN(population)) facts.push(`${text.population} ${formatNumber(data, population, data.populationMeasure)}`);
  const names = neighbours.flatMap((other, position) => [position ? ", " : " ", placeButton(data, other)]);
  const titles = [text.indicator, text.value, ...data.comparisons.map((it) => it.title), text.spread];
  // The indicator that matters most for the place comes first, and in a long list the chosen one next.
  const first = [data.foremost[unit], data.indicators.length > MANY_INDICATORS ? current : -1].filter((at) => at >= 0);
  const order = new Set([...first, ...data.indicators.keys()]);
  const rows = [...order].map((indicator) => {
    const lines = [data.regionCodes[unit], -1].map((at) => data.regionFigures[at]?.[indicator][0]).filter(Boolean);
    const below = lines.map((line) => make("tr", { className: "below" }, make("td", { colSpan: titles.length }, make("small", {}, line))));
    return [profileRow(data, unit, neighbours, indicator, current), ...below];
  });
  byId("profile").replaceChildren(
    make("h3", {}, data.names[unit]),
    make("p", { className: "note" }, facts.join(" · ")),
    make("p", {}, data.remarks[data.remarkCodes[unit]]),
    past?.profile(current, unit) ?? "",
    make(
      "table",
      {},
      make("thead", {}, make("tr", {}, ...titles.map((title, at) => make("th", { className: at % (titles.length - 1) ? "number" : "" }, title)))),
      make("tbody", {}, ...rows.flat()),
    ),
    make("p", { className: "note" }, text.spread_note),
    make("p", { className: "note" }, ...(names.length ? [text.neighbours, ...names] : [])),
    ...data.peers.flatMap((_, at) => describePeers(data, at, unit)),
  );
}

// The places that an analysis sets beside this one, and where it differs from them.
function describePeers(data, at, unit) {
  const { title, difference, beyond } = data.peers[at];
  const own = (name) => Array.from({ length: data[`${name}:${at}`].length / data.count }, (_, row) => column(data, `${name}:${at}`, row)[unit]);
  const places = own("peerUnits").filter(Boolean).map((code) => (code > data.count ? beyond[code - 1 - data.count] : placeButton(data, code - 1)));
  if (!places.length) return [];
  const theirs = own("peerValues");
  const lines = own("peerIndicators").filter(Boolean).map((code, row) => {
    const { label, measure } = data.indicators[code - 1];
    const words = { indicator: label, value: formatValue(data, code - 1, unit, measure), theirs: formatNumber(data, theirs[row], measure) };
    return make("small", {}, difference.replace(/\{(\w+)\}/g, (_, key) => words[key]));
  });
  return make("p", { className: "peers" }, title, ...places.flatMap((place, position) => [position ? ", " : " ", place]), ...lines);
}

function profileRow(data, unit, neighbours, indicator, current) {
  const { label, longUnit, inCells } = data.indicators[indicator];
  const values = column(data, "values", indicator);
  const button = make("button", { type: "button", className: "link" }, label);
  button.dataset.indicator = indicator;
  const notes = [longUnit, ...data.cellNotes.map((texts, at) => texts[column(data, `cellNote:${at}`, indicator)[unit] - 1])];
  const number = (value) => make("td", { className: "number" }, formatNumber(data, value, inCells));
  return make(
    "tr",
    { className: indicator === current ? "current" : "" },
    make("td", {}, button, ...notes.filter(Boolean).map((note) => make("small", {}, note))),
    make("td", { className: "number" }, formatValue(data, indicator, unit, inCells)),
    ...data.comparisons.map((_, at) => number(column(data, `comparison:${at}`, indicator)[unit])),
    make("td", {}, strip(values[unit], neighbours.map((other) => values[other]))),
  );
}

// The place and its neighbours on one line, from the lowest of them to the highest.
function strip(own, others) {
  const present = others.filter((value) => !Number.isNaN(value));
  const line = make("span", { className: "strip" });
  if (Number.isNaN(own) || !present.length) return "";
  const [low, high] = [Math.min(own, ...present), Math.max(own, ...present)];
  for (const value of [...present, own]) {
    line.appendChild(make("i")).style.left = `${high > low ? (100 * (value - low)) / (high - low) : 50}%`;
  }
  return line;
}
