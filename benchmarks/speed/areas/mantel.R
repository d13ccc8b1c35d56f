invisible(loadNamespace(arguments[1]))
labeled <- function(file) {
  values <- as.matrix(read.table(file))
  rownames(values) <- colnames(values)
  values
}
x <- labeled("x.txt")
y <- labeled("y.txt")
set.seed(1)

if (arguments[1] == "pystim") {
  report(function() unlist(pystim::tidy(pystim::mantel_test(x, y, method = "spearman"))[c("estimate", "p_value")]), 3)
} else {
  test <- function() unlist(vegan::mantel(x, y, "spearman", 9999)[c("statistic", "signif")])
  report(test, if (nrow(x) < 100) 3 else 1)
}
