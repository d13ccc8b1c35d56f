word_font <- "Times New Roman"

# In points.
gutter <- 12

# Apply `make` (officer's or flextable's constructor of a run) to each run of marked-up text.
word_runs <- function(text, make, size, bold = FALSE, italic = FALSE) {
  runs <- parse_markup(text)
  position <- ifelse(runs$superscript, "superscript", ifelse(runs$subscript, "subscript", "baseline"))
  lapply(seq_len(nrow(runs)), function(i) {
    make(runs$text[i], officer::fp_text(
      font.family = word_font, font.size = size, bold = bold, italic = italic || runs$italic[i],
      vertical.align = position[i]
    ))
  })
}

word_paragraph <- function(text, keep_with_next, size = 12, ...) {
  officer::fpar(
    values = word_runs(text, officer::ftext, size, ...),
    fp_p = officer::fp_par(padding.top = 4, padding.bottom = 6, keep_with_next = keep_with_next)
  )
}

as_word_table <- function(table) {
  local_utf8()
  size <- if (ncol(table$cells) > 6) 10 else 11
  rule <- officer::fp_border(color = "black", width = 0.75)
  body <- flextable::flextable(shown_cells(table))
  body <- flextable::font(body, fontname = word_font, part = "all")
  body <- flextable::fontsize(body, size = size, part = "all")
  for (j in seq_along(table$headers)) {
    runs <- word_runs(table$headers[j], flextable::as_chunk, size)
    header <- flextable::as_paragraph(list_values = runs)
    body <- flextable::compose(body, j = j, value = header, part = "header")
    side <- c(l = "left", c = "center", r = "right")[[table$align[j]]]
    body <- flextable::align(body, j = j, align = side, part = "all")
  }
  body |>
    flextable::border_remove() |>
    flextable::hline_top(border = rule, part = "header") |>
    flextable::hline_bottom(border = rule, part = "header") |>
    flextable::hline_bottom(border = rule, part = "body") |>
    flextable::padding(padding = 2, part = "all") |>
    flextable::padding(j = which(follows_numbers(table)), padding.left = gutter, part = "all") |>
    flextable::valign(valign = "bottom", part = "header") |>
    flextable::valign(valign = "top", part = "body") |>
    flextable::width(width = word_column_widths(table, size)) |>
    flextable::set_table_properties(layout = "fixed", align = "left")
}

# Text that starts where a number ends would run into it. Marks without a header belong to that number.
follows_numbers <- function(table) {
  table$align == "l" & c("l", utils::head(table$align, -1)) == "r" & nzchar(table$headers)
}

# About how wide texts are in Times, in units of the font's size.
times_ems <- function(texts) {
  count <- function(others) nchar(gsub(others, "", texts))
  0.5 * nchar(texts, "width") + 0.25 * count("[^[:upper:]mw%]") - 0.17 * count("[^].,() fijlrt[]")
}

# In inches, filling a page's text width. Numbers never wrap, so only text columns give way.
word_column_widths <- function(table, size, page = 6.3) {
  inches <- function(texts) max(times_ems(texts), 0) * size / 72 + 0.12
  header_words <- strsplit(render_markup(table$headers, "plain"), " ")
  widths <- pmax(vapply(table$cells, inches, 1), vapply(header_words, inches, 1))
  widths <- widths + follows_numbers(table) * gutter / 72
  spare <- page - sum(widths)
  if (spare >= 0) {
    return(unname(widths + spare / length(widths)))
  }
  # The widest text gives way first, so that a short name is not broken beside a long phrase.
  capped <- function(most) ifelse(table$align == "l", pmin(widths, most), widths)
  if (sum(capped(0.8)) >= page) {
    return(unname(capped(0.8)))
  }
  unname(capped(stats::uniroot(function(most) sum(capped(most)) - page, c(0.8, max(widths)))$root))
}

write_word_table <- function(table, path) {
  local_utf8()
  document <- officer::read_docx() |>
    officer::body_add_fpar(word_paragraph(paste("Table", table$number), TRUE, bold = TRUE)) |>
    officer::body_add_fpar(word_paragraph(table$title, TRUE, italic = TRUE)) |>
    flextable::body_add_flextable(as_word_table(table), align = "left")
  if (!is.null(table$note)) {
    document <- officer::body_add_fpar(document, word_paragraph(table$note, FALSE, size = 11))
  }
  print(document, target = path)
}
