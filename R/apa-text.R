# Titles, headers and notes may mark *italics*, ^superscripts^ and ~subscripts~; a backslash makes
# the next character plain. Cells are never markup.
parse_markup <- function(text, italic = FALSE) {
  text <- as_utf8(text)
  tokens <- regmatches(text, gregexpr("(?s)\\\\.|[*^~]|[^\\\\*^~]+", text, perl = TRUE))[[1]]
  inside <- function(mark) cumsum(tokens == mark) %% 2 == 1
  runs <- data.frame(
    text = printable(sub("^\\\\", "", tokens)),
    italic = italic | inside("*"), superscript = inside("^"), subscript = inside("~")
  )[!tokens %in% c("*", "^", "~"), ]
  if (nrow(runs) == 0) {
    return(data.frame(text = "", italic = FALSE, superscript = FALSE, subscript = FALSE))
  }
  # Escapes look at neighboring characters, so runs of one style are joined first.
  style <- do.call(paste, runs[-1])
  starts <- style != c("", utils::head(style, -1))
  joined <- vapply(split(runs$text, cumsum(starts)), paste, "", collapse = "")
  cbind(text = unname(joined), runs[starts, -1])
}

as_markup <- function(text) gsub("([\\\\*^~])", "\\\\\\1", text)

# A line break would end a Markdown row, and Word refuses a file with control characters.
printable <- function(text) gsub("[\\x01-\\x1f\\x7f]+", " ", as_utf8(text), perl = TRUE)

replace_characters <- function(text, replacements) {
  vapply(strsplit(text, ""), function(characters) {
    known <- match(characters, names(replacements))
    paste(ifelse(is.na(known), characters, replacements[known]), collapse = "")
  }, "")
}

escape_html <- function(text) {
  replace_characters(text, c("&" = "&amp;", "<" = "&lt;", ">" = "&gt;", "\"" = "&quot;"))
}

escape_markdown <- function(text) {
  gsub("([\\\\`*_#$&~^@{]|<(?! )|(?<=\\])[([])", "\\\\\\1", text, perl = TRUE)
}

# Code points, as R may not be able to hold these characters in names in every locale.
latex_symbols <- c(
  "2212" = "$-$", "2013" = "--", "2014" = "---", "d7" = "$\\times$", "b1" = "$\\pm$",
  "221e" = "$\\infty$", "2264" = "$\\leq$", "2265" = "$\\geq$", "394" = "$\\Delta$",
  "3b1" = "$\\alpha$", "3b2" = "$\\beta$", "3b5" = "$\\varepsilon$", "3b7" = "$\\eta$",
  "3b8" = "$\\theta$", "3ba" = "$\\kappa$", "3c1" = "$\\rho$", "3c7" = "$\\chi$",
  "2713" = "$\\surd$", "2717" = "$\\times$", "b2" = "\\textsuperscript{2}"
)

escape_latex <- function(text) {
  symbols <- latex_symbols
  names(symbols) <- intToUtf8(strtoi(names(symbols), 16L), multiple = TRUE)
  replace_characters(text, c(
    "\\" = "\\textbackslash{}", "{" = "\\{", "}" = "\\}", "$" = "\\$", "&" = "\\&", "#" = "\\#",
    "_" = "\\_", "%" = "\\%", "~" = "\\textasciitilde{}", "^" = "\\textasciicircum{}",
    "<" = "\\textless{}", ">" = "\\textgreater{}", "|" = "\\textbar{}", "`" = "\\textasciigrave{}",
    "\"" = "\\texttt{\\char34}",
    # After the \\ that ends a row, these would be read as its arguments; two hyphens as a dash.
    "[" = "{[}", "]" = "{]}", "*" = "{*}", "-" = "-{}",
    symbols
  ))
}

text_formats <- list(
  html = list(
    escape = escape_html, italic = "<i>%s</i>", superscript = "<sup>%s</sup>",
    subscript = "<sub>%s</sub>"
  ),
  latex = list(
    escape = escape_latex, italic = "\\textit{%s}", superscript = "\\textsuperscript{%s}",
    subscript = "\\textsubscript{%s}"
  ),
  markdown = list(
    escape = escape_markdown, italic = "*%s*", superscript = "<sup>%s</sup>",
    subscript = "<sub>%s</sub>"
  ),
  plain = list(escape = identity, italic = "%s", superscript = "%s", subscript = "%s")
)

render_markup <- function(texts, format, italic = FALSE) {
  local_utf8()
  rules <- text_formats[[format]]
  vapply(texts, function(text) {
    runs <- parse_markup(text, italic)
    rendered <- rules$escape(runs$text)
    if (format == "plain") rendered[runs$superscript & rendered == "2"] <- "\u00b2"
    for (style in c("italic", "superscript", "subscript")) {
      rendered[runs[[style]]] <- sprintf(rules[[style]], rendered[runs[[style]]])
    }
    paste(rendered, collapse = "")
  }, "", USE.NAMES = FALSE)
}
