// Sorting, filtering and folding of tables. Without scripts they show every row.

const UNFOLDED_ROWS = 16;

function startTable(holder, text) {
  const body = holder.querySelector("tbody");
  const headers = [...holder.querySelectorAll("th")];
  const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });
  const long = body.rows.length > UNFOLDED_ROWS + 4;
  let limit = long ? UNFOLDED_ROWS : Infinity;
  const filter = make("input", { type: "search", placeholder: text.filter, ariaLabel: text.filter, oninput: refresh });
  const more = make("button", { type: "button", className: "more", hidden: true });
  more.onclick = () => {
    limit = Infinity;
    refresh();
  };

  function refresh() {
    const query = folded(filter.value).trim();
    let matches = 0;
    for (const row of body.rows) {
      row.hidden = (query && !folded(row.textContent).includes(query)) || ++matches > limit;
    }
    more.hidden = matches <= limit;
    more.textContent = text.show_all.replace("{count}", matches);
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
    header.append(make("button", { type: "button", onclick: () => sort(header, position) }, ...header.childNodes));
  });
  if (body.rows.length >= 10) holder.querySelector(".caption").append(filter);
  holder.querySelector(".scroll").after(more);
  refresh();
}
