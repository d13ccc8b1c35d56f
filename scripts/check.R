# R CMD build and R CMD check, which run the vignettes, examples and tests. A note fails too.
root <- getwd()
work <- file.path(root, ".check")
unlink(work, recursive = TRUE)

# R CMD build would first copy everything, the virtual environment included.
dir.create(source <- file.path(work, "pystim"), recursive = TRUE)
kept <- setdiff(list.files(all.files = TRUE, no.. = TRUE), c(".check", ".git", ".venv"))
invisible(file.copy(kept, source, recursive = TRUE))
setwd(work)

# Nothing is downloaded: no data by the vignettes, and no list of packages by the check.
dir.create(index <- file.path(work, "repository", "src", "contrib"), recursive = TRUE)
writeLines(character(), file.path(index, "PACKAGES"))
writeLines(sprintf("options(repos = c(CRAN = 'file://%s'))", file.path(work, "repository")), "profile.R")
Sys.setenv(PYSTIM_OFFLINE = "1", R_PROFILE_USER = file.path(work, "profile.R"))

r <- function(...) {
  output <- system2(file.path(R.home("bin"), "R"), c("CMD", ...), stdout = TRUE, stderr = TRUE)
  writeLines(output)
  output
}
built <- r("build", "pystim")
stopifnot(is.null(attr(built, "status")), !grepl("WARNING|NOTE", built, ignore.case = TRUE))
# The build has just run the vignettes.
stopifnot("Status: OK" %in% r("check", "--no-manual", "--no-vignettes", Sys.glob("pystim_*.tar.gz")))
writeLines(grep("^\\[ FAIL", readLines("pystim.Rcheck/tests/testthat.Rout"), value = TRUE))

# The check installed the package into a library of its own. Use that one, from another folder.
setwd(tempdir())
library(pystim, lib.loc = file.path(work, "pystim.Rcheck"))
report <- analyze("correlations", mtcars, pair = c("mpg,wt", "mpg,hp"))
stopifnot(isTRUE(all.equal(tidy(report)$estimate[1], cor(mtcars$mpg, mtcars$wt))))
