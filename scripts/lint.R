# Loaded first, so that lintr knows the functions that one file uses from another.
pkgload::load_all(quiet = TRUE)
folders <- c("R", "tests", "scripts", "benchmarks", "vignettes")
files <- list.files(folders, "\\.R(md)?$", recursive = TRUE, full.names = TRUE)
lints <- unlist(lapply(files, lintr::lint), recursive = FALSE)
for (lint in lints) print(lint)
cat(length(files), "R files,", length(lints), "lints\n")
quit(status = length(lints) > 0)
