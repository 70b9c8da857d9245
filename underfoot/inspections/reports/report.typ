// The layout of the PDF. Every value in `data` is a string or a number, which typst prints and never evaluates.
#let data = json("report.json")
// A whole sentence in the report's language, with a {name} for each named value.
#let gettext(english, ..values) = (
  data.words.at(english, default: english).replace(regex("[{](\w+)[}]"), found => str(values.at(found.captures.first())))
)

#let ink = rgb("#1c2530")
#let muted = rgb("#566170")
#let accent = rgb("#155e8c")
#let hairline = 0.4pt + rgb("#c9d0d8")

#set document(title: data.title, author: data.author)
#set text(font: ("Noto Sans", "Noto Sans CJK SC"), size: 8.5pt, fill: ink, lang: data.language)
#set par(leading: 0.55em, spacing: 0.9em)
#set list(indent: 0pt, spacing: 0.6em)
#let is-landscape = data.at("is_landscape", default: false)
#let text-width = if is-landscape { 265mm } else { 178mm }
#set page(
  paper: "a4",
  flipped: is-landscape,
  margin: (x: 16mm, top: 15mm, bottom: 19mm),
  footer: context {
    set text(size: 7pt, fill: muted)
    let flag = if data.is_simulated { strong[ · #gettext("Simulated data")] }
    let end = if data.is_last and here().page() == counter(page).final().first() [#gettext("End of report") · ]
    grid(columns: (1fr, auto), gutter: 2em, [#data.footer#flag], [#end#gettext("Page {number}", number: data.first_page + here().page() - 1)])
  },
)
#show heading.where(level: 1): set text(size: 12pt, weight: 600, fill: accent)
#show heading.where(level: 1): set block(above: 1.7em, below: 0.8em)
#show heading.where(level: 2): set text(size: 9.5pt, weight: 600)
#show heading.where(level: 2): set block(above: 1.4em, below: 0.7em)
// One that opened a later batch would be taken for a section.
#show heading.where(level: 2): set heading(bookmarked: data.first_page == 1)

// File names have no spaces to break at.
#let long-word = regex("\S{28}")
#let breakable(words) = if words.len() < 28 { words } else { words.replace(long-word, found => found.text + sym.zws) }
#let aside(body) = block(sticky: true, text(fill: muted, body))
#let notice(body) = block(width: 100%, inset: 7pt, fill: rgb("#fdf5e1"), stroke: (left: 2pt + rgb("#d99a1c")), body)

#let swatch(key) = box(
  width: 0.8em,
  height: 0.8em,
  baseline: 0.04em,
  fill: rgb(data.ratings.at(key).colour),
  stroke: (paint: muted, thickness: 0.5pt, dash: if key == "not_assessed" { (1.2pt, 1pt) }),
)
#let rating(key) = [#swatch(key)#h(0.4em)#data.ratings.at(key).title.replace(" ", "\u{a0}")]

#let cell(words, kind) = {
  if kind == "blank" { return box(height: 11mm) }
  if kind == "rating" and words != "" { return rating(words) }
  let (first, ..rest) = (if kind in ("prose", "text") { breakable(words) } else { words }).split("\n")
  first
  if rest.len() > 0 { linebreak() + text(fill: muted, rest.join(if kind == "whole" { linebreak() } else { " " })) }
}

#let tabulated(sheet, size: 7.5pt) = {
  set block(breakable: sheet.rows.len() > 5)
  set text(size: size, number-width: "tabular")
  let kinds = sheet.columns.map(column => column.kind)
  let is-long(index, kind) = kind == "text" and sheet.rows.any(row => row.at(index).split("\n").first().len() > 30)
  // Columns that wrap share the width that is left by how much they have to say.
  let share(index) = calc.clamp(calc.max(..sheet.rows.map(row => row.at(index).len())), 20, 60) * 1fr
  table(
    columns: kinds.enumerate().map(((index, kind)) => if kind == "prose" or is-long(index, kind) { share(index) } else if kind == "blank" { 55mm } else { auto }),
    align: kinds.map(kind => if kind == "number" { right } else { left }),
    // Given for each column: a function would be called for each cell.
    inset: range(kinds.len()).map(x => (left: if x == 0 { 0pt } else { 5pt }, right: if x + 1 == kinds.len() { 0pt } else { 5pt }, y: 3.5pt)),
    stroke: kinds.map(kind => (left: if kind == "blank" { hairline }, bottom: hairline)),
    table.header(..sheet.columns.map(column => table.cell(stroke: (bottom: 0.7pt + ink), text(weight: 600, column.heading)))),
    ..sheet.rows.map(row => row.zip(kinds).map(pair => table.cell(breakable: false, cell(..pair)))).flatten(),
  )
}

#let facts(pairs, titles: 30mm) = grid(
  columns: (titles, 1fr),
  column-gutter: 8pt,
  row-gutter: 5pt,
  ..pairs.map(((title, words)) => (text(fill: muted, title), breakable(words))).flatten(),
)

#let key-mark(style) = {
  let colour = rgb(style.colour)
  let dash = if style.dashed { (2pt, 1.5pt) }
  box(width: 13pt, height: 6pt, align(center + horizon, if style.mark == "dot" {
    circle(radius: style.width * 0.23pt, fill: colour, stroke: 0.4pt + ink)
  } else if style.mark == "band" {
    rect(width: 13pt, height: 6pt, fill: colour, stroke: (paint: muted, thickness: 0.5pt, dash: dash))
  } else if style.mark in ("halo", "area") {
    rect(width: 13pt, height: 6pt, fill: colour.transparentize(70%), stroke: 0.5pt + colour)
  } else {
    line(length: 13pt, stroke: (paint: colour, thickness: style.width * 0.55pt, dash: dash))
  }))
}

#let drawing(drawn) = block(breakable: false, above: 1.8em, width: 178mm, {
  if drawn.title != "" { heading(level: 2, drawn.title) }
  set text(size: 6.7pt)
  block(stroke: hairline, below: 6pt, {
    image(drawn.file, width: 178mm)
    for label in drawn.labels {
      let words = box(fill: white.transparentize(30%), outset: 1pt, text(fill: rgb(label.colour), label.text))
      let (side, from) = (left: (left, 0), center: (center, 0.5), right: (right, 1)).at(label.anchor)
      place(top + side, dx: (label.x - from) * 178mm, dy: label.y * 178mm - 0.7em, words)
    }
  })
  drawn.legend.map(style => box[#key-mark(style)#h(3pt)#style.title]).join(h(9pt))
})

#let titles(title) = {
  text(fill: accent, weight: 600, title.above)
  block(above: 9pt, below: 9pt, text(size: 19pt, weight: 600, breakable(title.text)))
  if title.part != "" { block(below: 9pt, text(size: 13pt, weight: 600, title.part)) }
  text(fill: muted, title.below.map(breakable).join(linebreak()))
}

#let opening(title) = if title.logo == "" { titles(title) } else {
  let logo = image(title.logo, width: 42mm, height: 20mm, fit: "contain", alt: gettext("Logo"))
  grid(columns: (1fr, auto), gutter: 12pt, titles(title), logo)
}

// Each cell is a title, its words, and how many of the four columns it takes.
#let title-block(sheet) = block(above: 10pt, below: 0pt, breakable: false, grid(
  columns: (1fr,) * 4,
  inset: 5pt,
  stroke: 0.5pt + ink,
  ..sheet.cells.map(((title, words, width)) => grid.cell(colspan: width)[#text(size: 6.5pt, fill: muted, title) \ #text(size: 8pt, breakable(words))]),
))

#let signatures(names) = block(above: 8pt, breakable: false, grid(
  columns: (1fr, 2fr, 2fr, 1fr),
  rows: 8mm,
  inset: 4pt,
  stroke: 0.5pt + ink,
  ..(gettext("Prepared by"), gettext("Checked by")).map(role => (align(horizon, role), ..(names.person, gettext("Signature"), gettext("Date")).map(title => text(size: 6.5pt, fill: muted, title)))).flatten(),
))

#let tiles(tally) = {
  let tile(figure, caption) = [#text(size: 14pt, weight: 600, figure) \ #text(size: 7.5pt, caption)]
  block(below: 5pt, text(fill: muted, tally.caption))
  grid(
    columns: (1fr,) * (tally.counts.len() - 1) + (1.15fr, 1fr),
    inset: 6pt,
    stroke: hairline,
    ..tally.counts.map(((key, count)) => tile(text(fill: if count == "0" { muted } else { ink }, count), rating(key))),
    tile(tally.coverage, gettext("Coverage")),
  )
}

// typst would decode each JPEG, which is half of a sheet's work. So it gets one pixel, whose colour is the picture's
// number, and typesetter.py puts the JPEG in its place.
#let stand-in(number, ..size) = image(
  number.to-bytes(endian: "big", size: 3),
  format: (encoding: "rgb8", width: 1, height: 1),
  fit: "stretch",
  ..size,
)

#let captioned(shown, width, tallest: 300mm) = if shown.picture == none { notice(breakable(shown.caption)) } else {
  let (across, down) = shown.picture.size
  let height = calc.min(width * down / across, tallest)
  block(below: 4pt, stand-in(shown.picture.number, width: height * across / down, height: height))
  text(size: 6.7pt, fill: muted, breakable(shown.caption))
}

// It is kept on one page, unless its history may be too long for that.
#let defect-sheet(sheet) = block(breakable: sheet.events.len() > 12 or sheet.photos.len() > 3, above: 14pt, {
  block(breakable: false, width: 100%, stroke: (top: 0.7pt + ink), inset: (top: 7pt), {
    [#text(size: 10pt, weight: 600, sheet.title) #h(1fr) #rating(sheet.rating)]
    set text(size: 7.5pt)
    let width = sheet.picture_share * text-width
    grid(columns: (width, 1fr), gutter: 12pt, captioned(sheet, width), facts(sheet.facts, titles: auto))
  })
  set text(size: 7.5pt)
  facts(sheet.events, titles: auto)
  if sheet.photos.len() > 0 {
    let shown = sheet.photos.map(photo => block(breakable: false, captioned(photo, (text-width - 16pt) / 3, tallest: 55mm)))
    grid(columns: (1fr,) * 3, gutter: 8pt, ..shown)
  }
})

#let leave-first-page = [#metadata(none) <front>] + context {
  if query(<front>).first().location().page() == 1 { pagebreak(weak: true) }
}

#let setters = (
  page: it => if it.only_from_first { leave-first-page } else { pagebreak(weak: true) },
  title: opening,
  title_block: title-block,
  signatures: signatures,
  verdict: it => block(above: 14pt, below: 10pt, text(size: 13pt, weight: 600, it.text)),
  tiles: tiles,
  heading: it => heading(level: it.level, breakable(it.text)),
  prose: it => par(it.text),
  aside: it => aside(it.text),
  notice: it => notice[#strong(it.title) #breakable(it.text)],
  bullets: it => list(..it.items.map(breakable)),
  facts: it => block(breakable: it.pairs.len() > 14, facts(it.pairs, titles: it.at("titles_mm", default: 30) * 1mm)),
  table: it => tabulated(it, size: it.size_pt * 1pt),
  figure: drawing,
  sheet: defect-sheet,
)
#for piece in json(data.blocks) { (setters.at(piece.kind))(piece) }
