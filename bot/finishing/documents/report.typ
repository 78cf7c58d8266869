// A report's look. All its words come from report.json as strings, which Typst shows as they are and never parses.
#let report = json("report.json")
#let accent = rgb("#0072B2")
#let grey = luma(95)

#set document(title: report.title, date: none)
#set text(font: ("DejaVu Sans", "Noto Sans CJK " + (ja: "JP", ko: "KR").at(report.language, default: "SC")), size: 9.5pt, lang: report.language)
#set par(leading: 0.7em, spacing: 1.1em)
#set smartquote(enabled: false)
#set page(
  paper: "a4",
  margin: (x: 2.1cm, top: 2.1cm, bottom: 2.3cm),
  footer: context text(size: 7.5pt, fill: grey)[#report.title #h(1fr) #counter(page).display("1 / 1", both: true)],
)
#show heading.where(level: 1): set text(size: 12.5pt, fill: accent)
#show heading.where(level: 1): set block(above: 2em, below: 0.9em)
#show heading.where(level: 2): set text(size: 10pt)
#show raw: set text(size: 8.5pt)

#let show-node(node) = {
  if type(node) == str { return node }
  let parts = node.children.map(show-node)
  let body = parts.sum(default: [])
  if node.type == "paragraph" { block(width: 100%, body) }
  else if node.type == "heading" { heading(level: 2, body) }
  else if node.type == "strong" { strong(body) }
  else if node.type == "em" { emph(body) }
  else if node.type == "s" { strike(body) }
  else if node.type == "code_inline" { raw(body) }
  else if node.type == "code" { block(fill: luma(246), inset: 7pt, width: 100%, raw(body, block: true)) }
  else if node.type == "bullet_list" { list(..parts) }
  else if node.type == "ordered_list" { enum(start: node.start, ..parts) }
  else if node.type == "blockquote" { block(stroke: (left: 2pt + luma(200)), inset: (left: 8pt, y: 2pt), body) }
  else if node.type == "table" {
    for part in node.parts {
      set text(size: part.size * 1pt)
      let cells = part.rows.map(row => row.map(((words, is-bold)) => if is-bold { strong(words) } else { words }))
      let stretch = calc.min(476 / part.size / part.widths.sum(), 1.5)
      block(breakable: cells.len() > 16, table(
        columns: part.widths.map(width => width * stretch * 1em),
        align: part.align.map(side => if side == "right" { right } else if side == "center" { center } else { left }),
        inset: (x: 0.6em, y: 4.5pt),
        stroke: (_, row) => (bottom: if row == 0 { 0.9pt + accent } else { 0.4pt + luma(215) }),
        table.header(..cells.first()),
        ..cells.slice(1).flatten().map(cell => table.cell(breakable: false, cell)),
      ))
    }
  }
  else { body }
}

#block(below: 0.8em, text(size: 19pt, weight: "bold", report.title))
#text(fill: grey, report.subtitle)

#if report.summary != "" or report.findings != () {
  block(fill: accent.lighten(92%), inset: 11pt, width: 100%, above: 1.6em, if report.summary != "" { report.summary } else { list(..report.findings) })
}

#let show-section(section) = {
  heading(level: 1, section.heading)
  for node in section.body { show-node(node) }
  for chart in section.charts {
    let picture = image.with(str(chart.index) + ".png", alt: chart.alt)
    block(above: 2em, breakable: false, sticky: chart == section.charts.last(), context {
      if measure(picture(width: 11.5cm)).height > 17cm { picture(height: 17cm) } else { picture(width: 11.5cm) }
    })
  }
  for warning in section.warnings {
    block(stroke: (left: 2pt + rgb("#E69F00")), inset: (left: 7pt, y: 2pt), text(size: 8.5pt, warning))
  }
  block(text(size: 7.5pt, fill: grey, section.source))
}

// A short answer is not split over two pages. A long one may be, or it would leave the page before it half empty.
#for section in report.sections {
  context {
    let body = show-section(section)
    block(above: 2.2em, width: 100%, breakable: measure(body, width: 16.8cm).height > 12cm, body)
  }
}
