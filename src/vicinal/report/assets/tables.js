// Sorting, filtering and folding of tables. Without scripts they show every row that is not packed.

const UNFOLDED_ROWS = 16;
// A top ten gets no filter, which would seem to search more than it does.
const UNFILTERED_ROWS = 10;

// Brings the tables, lists and links under `root` to life. `indicator` is the one that they are about, if any.
function startBlocks(data, root, indicator) {
  addressLinks(data, root, indicator);
  startLists(data, root);
  for (const holder of root.querySelectorAll(".table")) startTable(data, holder, indicator);
}

// A row also answers to what the page calls its places elsewhere: their other names, regions and codes.
function searchedText(data, row) {
  data.unitsById ??= new Map(data.ids.map((id, unit) => [id, unit]));
  data.aliases ??= data.otherNames.reduce((all, [unit, name]) => all.set(unit, `${all.get(unit) ?? ""} ${name}`), new Map());
  const units = Array.from(row.querySelectorAll("[data-place]"), (link) => data.unitsById.get(link.dataset.place));
  const names = units.flatMap((unit) => [data.names[unit], data.regions[data.regionCodes[unit]], data.ids[unit], data.aliases.get(unit)]);
  return ` ${wordsOf([...Array.from(row.cells, (cell) => cell.textContent), ...names].join(" ")).join(" ")}`;
}

function startTable(data, holder, indicator) {
  const { text } = data;
  const packed = holder.querySelector(".unloaded");
  const searched = new Map();
  const body = holder.querySelector("tbody");
  const headers = [...holder.querySelectorAll("th")];
  const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });
  const long = body.rows.length > UNFOLDED_ROWS + 4;
  let limit = long ? UNFOLDED_ROWS : Infinity;
  const filter = make("input", { type: "search", placeholder: text.filter, ariaLabel: text.filter, oninput: () => withAllRows(refresh) });
  const more = make("button", { type: "button", className: "more", hidden: true });
  more.onclick = () => {
    limit = Infinity;
    withAllRows(refresh);
  };
  const nothing = make("p", { className: "note nothing", role: "status" });
  let unpacking;

  // The packed rows are markup that blocks.html wrote and escaped, like the others.
  async function unpack() {
    const rows = make("tbody", { innerHTML: await (await inflated(packed.dataset.rows)).text() });
    startBlocks(data, rows, indicator);
    body.append(...rows.rows);
    packed.remove();
  }

  async function withAllRows(act) {
    if (packed) await (unpacking ??= unpack());
    act();
  }

  // Rows that hold the words as they were typed, or else all of them in any order.
  function matching(rows, query) {
    for (const row of rows) if (!searched.has(row)) searched.set(row, searchedText(data, row));
    const exact = rows.filter((row) => searched.get(row).includes(query));
    return exact.length ? exact : rows.filter((row) => query.split(" ").every((word) => searched.get(row).includes(` ${word}`)));
  }

  function refresh() {
    const [rows, query] = [[...body.rows], wordsOf(filter.value).join(" ")];
    const matches = query ? matching(rows, query) : rows;
    const shown = new Set(matches.slice(0, limit));
    for (const row of rows) row.hidden = !shown.has(row);
    const count = packed?.isConnected ? Number(packed.dataset.total) : matches.length;
    more.hidden = count <= limit;
    more.textContent = text.show_all.replace("{count}", formatNumber(data, count, { unit: "", places: 0 }));
    nothing.textContent = count ? "" : text.no_rows;
  }

  function sort(header, position) {
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    const keyOf = (row) => row.cells[position].dataset.order ?? row.cells[position].textContent;
    const numeric = body.querySelector(`td:nth-child(${position + 1})[data-order]`);
    const rows = [...body.rows].map((row) => [numeric ? Number(row.cells[position].dataset.order) : keyOf(row), row]);
    // Cells without a number go last, whichever way the column is sorted.
    rows.sort(([a], [b]) => (numeric ? isNaN(a) - isNaN(b) || sign * (a - b) : sign * collator.compare(a, b)));
    body.append(...rows.map(([, row]) => row));
    for (const other of headers) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    refresh();
  }

  if (body.rows.length < 3) return;
  headers.forEach((header, position) => {
    header.append(make("button", { type: "button", onclick: () => withAllRows(() => sort(header, position)) }, ...header.childNodes));
  });
  if (body.rows.length > UNFILTERED_ROWS) holder.querySelector(".caption").append(filter);
  holder.querySelector(".scroll").after(nothing, more);
  refresh();
}
