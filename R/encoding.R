# In an ASCII locale, text that is UTF-8 is not marked as such.
as_utf8 <- function(text) {
  is_unmarked <- Encoding(text) == "unknown" & validUTF8(text) & !l10n_info()[["Latin-1"]]
  if (any(is_unmarked)) Encoding(text)[is_unmarked] <- "UTF-8"
  enc2utf8(text)
}

# Outside a UTF-8 locale, R's formatting writes a minus sign as <U+2212>. This lasts until the caller returns.
local_utf8 <- function(frame = parent.frame()) {
  if (l10n_info()[["UTF-8"]]) {
    return(invisible())
  }
  before <- Sys.getlocale("LC_CTYPE")
  withr::defer(Sys.setlocale("LC_CTYPE", before), frame)
  Find(function(name) nzchar(suppressWarnings(Sys.setlocale("LC_CTYPE", name))), c("C.UTF-8", "en_US.UTF-8", ".UTF-8"))
}
