// Sets one page of report/printed.py. It arrives as JSON, so no text is ever read as markup.
#let it = json(bytes(sys.inputs.page)) + json(bytes(sys.inputs.extras))
#let (ink, muted, rule, navy, accent) = ("#1c2733", "#5b6773", "#d5dae0", "#16436f", "#c4490b").map(rgb)
// A4 within the margins, less a little for rounding.
#let (text-width, text-height) = (182mm, 269mm)
#let small = text.with(size: 7pt, fill: muted)
#let bold = text.with(weight: 600)

#set document(title: it.name + " · " + it.study, author: it.organisation, date: none)
#set text(font: it.fonts, size: 9pt, fill: ink, lang: it.language, number-width: "tabular")
#set par(leading: 0.45em, spacing: 0.8em)
#set page(
  paper: "a4",
  margin: (x: 14mm, top: 12mm, bottom: 15mm),
  background: place(top, rect(width: 100%, height: 3mm, fill: navy)),
  footer: small(it.release),
)
#let noted(words, note) = if note == "" { words } else { words + linebreak() + small(size: 6.5pt, note) }

#let masthead = grid(
  columns: (1fr, 46mm),
  gutter: 5mm,
  {
    par(bold(fill: navy, (it.organisation, it.study).filter(part => part != "").join(" · ")))
    block(above: 1.2em, below: 1em, bold(size: 21pt, fill: navy, it.name))
    par(text(fill: muted, it.facts))
    if it.remarks != "" { par(it.remarks) }
    if it.choice != "" { par(it.choice) }
    if it.warning != "" { par(text(fill: accent, it.warning)) }
  },
  align(right, image(bytes(it.map), format: "svg", width: 46mm, height: 36mm, fit: "contain", alt: it.name)),
)

#let course(lines, width: 24mm, height: 5mm) = box(width: width, height: height, for (colour, points) in lines {
  let spots = points.map(((x, y)) => (x * width, y * height))
  let stroke = (paint: rgb(colour), thickness: if points.len() > 1 { 0.7pt } else { 1.6pt }, cap: "round", join: "round")
  place(curve(stroke: stroke, curve.move(spots.first()), ..spots.map(curve.line)))
})

#let values = {
  let (heads, widths, span, rows) = it.values
  let dated = span != ""
  set text(size: 8pt)
  table(
    columns: (4mm, 1fr) + widths.map(width => width * 8pt + 7pt) + (26mm,) * int(dated),
    align: (left, left) + (right,) * (widths.len() + 1),
    inset: (x: 0pt, y: 2.6pt),
    stroke: (x: none, top: none, bottom: 0.3pt + rule),
    table.header(
      [],
      ..heads.map(head => table.cell(align: bottom, bold(size: 7.5pt, head))),
      ..if dated { (table.cell(colspan: 2, align: bottom, bold(size: 7.5pt, span)),) },
    ),
    table.hline(stroke: 0.6pt + ink),
    ..for (number, row) in rows.enumerate(start: 1) {
      let ((label, notes), (own, _), ..others) = row.cells
      (small(str(number)), noted(label, notes), bold(own), ..others.map(cell => noted(..cell)))
      if dated { (small(row.first), course(row.lines, height: if rows.len() > 8 { 5mm } else { 12mm })) }
    },
  )
}

#let others = if it.others != none {
  let (groups, heads, widths, rows, note) = it.others
  let starts = groups.fold((1, 2), (found, (_, count)) => found + (found.last() + count,))
  // Long numbers are set smaller, so that the labels keep their room.
  let size = calc.min(7pt, (140mm - 5pt * widths.len()) / widths.sum())
  set text(size: size)
  table(
    columns: (1fr,) + widths.map(width => width * size + 5pt),
    align: (left,) + (right,) * heads.len(),
    inset: (y: 2.2pt, left: 0pt, right: 2.5pt),
    fill: (none, rgb("#fbf0e8")) + (none,) * heads.len(),
    stroke: (x: none, top: none, bottom: 0.3pt + rule),
    ..starts.slice(1, -1).map(x => table.vline(x: x, stroke: 0.3pt + muted)),
    table.hline(y: 2, stroke: 0.6pt + ink),
    table.header(
      [], [], ..groups.map(((title, count)) => table.cell(colspan: count, align: left, inset: 3pt, bold(size: 8.5pt, fill: navy, title))),
      [], ..heads.map(head => rotate(-90deg, reflow: true, box(width: 22mm, align(left, head)))),
    ),
    ..rows.flatten(),
  )
  if note != "" { par(small(note)) }
}

#let body = {
  masthead
  block(above: 0.8em, values)
  par(small(it.notes))
  block(above: 1.6em, others)
  for line in it.lines { par(text(size: 8pt, line)) }
}

// Set smaller to fit. Measuring takes as long as setting, so it is asked for only after a second page was seen.
#if it.shrunk {
  context {
    let whole = block(width: text-width, breakable: false, align(left, body))
    let share = calc.min(1, text-height / measure(whole).height)
    place(top + center, scale(share * 100%, origin: top + center, reflow: true, whole))
  }
} else { body }
