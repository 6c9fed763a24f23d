// Typesets the blocks of document.py. They arrive as JSON, so no text is ever read as markup.
#let report = json(bytes(sys.inputs.report)) + json(bytes(sys.inputs.extras))
#let (ink, muted, rule, navy, accent) = ("#1c2733", "#5b6773", "#d5dae0", "#16436f", "#c4490b").map(rgb)
// A4 within the margins, less a little for rounding.
#let (text-width, text-height, smallest-share) = (174mm, 264mm, 0.8)
#let small = text.with(size: 7.5pt, fill: muted)
#let bold = text.with(weight: 600)

#set document(title: report.title, author: report.organisation, date: none)
#set text(font: report.fonts, size: 9.5pt, fill: ink, lang: report.language)
#set par(leading: 0.55em, spacing: 0.85em)
#set page(
  paper: "a4",
  margin: (x: 18mm, top: 15mm, bottom: 17mm),
  background: place(top, rect(width: 100%, height: 3mm, fill: navy)),
  footer: small(grid(columns: (1fr, auto), gutter: 1em, report.title, context str(here().page()))),
)
// A very long word may break, rather than run over its neighbours.
#show regex("[A-Za-z0-9_]{40,}"): word => word.text.clusters().chunks(20).map(array.join).join(sym.zws)
#show heading: set text(fill: navy, weight: 600)
#show heading.where(level: 1): set text(size: 16pt)
#show heading.where(level: 1): set block(above: 2em, below: 0.8em, width: 100%, inset: (top: 8pt), stroke: (top: 1.2pt + navy))
#show heading.where(level: 2): set text(size: 12pt)
#show heading.where(level: 2): set block(above: 1.5em, below: 0.7em)

#let paragraph(item) = {
  let body = if item.lead == "" { item.text } else [#bold(item.lead) #item.text]
  if item.note { small(body) } else { body }
}

#let points(item) = {
  set text(size: 7.5pt) if item.items.all(point => point.note)
  list(marker: text(fill: muted)[–], spacing: 0.7em, ..item.items.map(paragraph))
}

#let span(item) = {
  let body = item.text
  if item.bold { body = bold(body) }
  if item.italic { body = emph(body) }
  if item.link == "" { [#body] } else { link(item.link, underline(text(fill: navy, body))) }
}

#let prose(items) = for item in items {
  if item.kind == "prose" {
    let body = item.spans.map(span).join()
    if item.is_heading { block(sticky: true, bold(body)) } else { par(body) }
  } else if item.start == none { list(..item.items.map(it => [#prose(it)])) }
  else { enum(start: item.start, ..item.items.map(it => [#prose(it)])) }
}

#let commentary(item) = block(width: 100%, inset: (left: 8pt, y: 2pt), stroke: (left: 1.5pt + rule), {
  block(sticky: true, below: 0.6em, small(item.title))
  prose(item.blocks)
})

#let cell(item, stacked: false) = {
  if item.mark != "" { box(circle(radius: 2.3pt, fill: rgb(item.mark))) + h(3pt) }
  item.text
  if item.note != "" { (if stacked { linebreak() } else { "\u{2002}" }) + small(size: 7pt, item.note) }
}

#let tabulate(item) = {
  let last = item.columns.len() - 1
  let numeric = item.columns.map(column => column.numeric)
  if item.title != "" { block(above: 1.4em, below: 0.5em, sticky: true, bold(item.title)) }
  set text(size: 8pt, number-width: "tabular")
  set table.cell(breakable: false)
  block(above: 0.5em, breakable: item.rows.len() > 12, {
    table(
      columns: item.widths.map(width => width * 1fr),
      align: (x, y) => (if numeric.at(x) { right } else { left }) + if y == 0 { bottom } else { top },
      inset: (x, y) => (
        y: 2.8pt,
        left: if x == 0 { 0pt } else if numeric.at(x - 1) and not numeric.at(x) { 9pt } else { 3pt },
        right: if x == last { 0pt } else { 3pt },
      ),
      stroke: (x, y) => (bottom: if y == 0 { 0.6pt + ink } else { 0.3pt + rule }),
      table.header(..item.columns.map(column => bold(size: 7.5pt, column.title))),
      ..item.rows.flatten().map(cell.with(stacked: item.stacked)),
    )
    if item.note != "" { block(above: 0.7em, small(item.note)) }
  })
}

#let lettered(item) = layout(room => {
  let step = room.width / item.width
  if item.raster != none { place(top + left, pdf.artifact(image(item.raster, width: 100%))) }
  image(item.svg, width: 100%, alt: item.title)
  for label in item.labels {
    let words = text(size: label.size * step, fill: rgb(label.fill), top-edge: "baseline", label.text)
    let length = measure(words).width
    let before = (start: 0, middle: 0.5, end: 1).at(label.anchor) * length
    place(top + left, dx: label.x * step - before, dy: label.y * step, box(width: length + 1pt, words))
  }
})

#let draw(item, width) = block(breakable: false, above: 1.3em, {
  block(below: 0.7em, bold(item.title))
  block(width: width, above: 0pt, lettered(item))
  if item.note != "" { block(above: 0.5em, small(item.note)) }
})

// Figures take `share` of their usual width.
#let blocks(items, share: 1, width: 72%) = for item in items {
  if item.kind == "heading" { heading(level: 2, item.text) }
  else if item.kind == "paragraph" { par(paragraph(item)) }
  else if item.kind == "points" { points(item) }
  else if item.kind == "commentary" { commentary(item) }
  else if item.kind == "table" { tabulate(item) }
  else if item.kind == "figure" { draw(item, share * width) }
  else {
    let columns = item.columns.map(blocks.with(share: share, width: 100%))
    let shares = if item.shares == () { columns.map(_ => 1) } else { item.shares }
    let gutter = if item.shares == () { 8mm } else { 6mm }
    block(above: 1.1em, below: 1.4em, grid(columns: shares.map(share => share * 1fr), column-gutter: gutter, ..columns))
  }
}

// The blocks take at least this height, by their lines and the narrowest letters.
// It spares most sections being measured, which costs as much as typesetting them.
#let least-height(items, room: text-width, width: 0.72) = items.map(item => {
  if item.kind == "figure" { 24pt + room * width * item.height / item.width }
  else if item.kind == "paragraph" and not item.note { 8pt + 11pt * (item.text.clusters().len() * 2.4pt / room) }
  else if item.kind == "table" {
    let noted = item.rows.filter(row => item.stacked and row.any(cell => cell.note != ""))
    10.5pt * (item.rows.len() + 1) + 8pt * noted.len()
  }
  else if item.kind == "beside" and item.shares == () {
    let room = (room + 8mm) / item.columns.len() - 8mm
    calc.max(..item.columns.map(least-height.with(room: room, width: 1)))
  } else { 0pt }
}).sum(default: 0pt)

// Content that is a little too long is set smaller, rather than leave a few lines to the next.
#let one-page(content-at, least: 0pt) = context {
  let is-long = least * smallest-share > text-height
  let share = if is-long { 1 } else { text-height / measure(content-at(1), width: text-width).height }
  if share >= 1 or share < smallest-share { content-at(1) } else {
    scale(share * 100%, origin: top + left, reflow: true, block(width: text-width / share, content-at(share)))
  }
}

#let masthead = {
  if report.organisation != "" or report.logo != none {
    grid(
      columns: (1fr, auto),
      align: horizon,
      bold(fill: navy, report.organisation),
      if report.logo != none { image(bytes(report.logo), height: 10mm, alt: report.organisation) },
    )
  }
  block(below: 0.9em, bold(size: 22pt, fill: navy, report.title))
  par(text(fill: muted, report.subtitle))
  if report.warning != "" { par(text(fill: accent, report.warning)) }
  block(above: 0.9em, below: 1.2em, line(length: 100%, stroke: 0.6pt + navy))
}

#one-page(share => masthead + text(size: 9pt, blocks(report.summary.blocks, share: share)))
#for section in report.indicators {
  pagebreak()
  one-page(share => heading(section.title) + blocks(section.blocks, share: share), least: least-height(section.blocks))
}
#pagebreak()
#for section in report.sections {
  heading(section.title)
  blocks(section.blocks)
}
