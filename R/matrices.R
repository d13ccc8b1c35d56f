# Put labeled square matrices in one order, and choose the cells on which they are compared.
# Errors call a matrix by its attribute "title", or else by its name in the list.
align_matrices <- function(matrices, diagonal, unmatched, sorted) {
  check_choice(unmatched, c("error", "drop"))
  titles <- Map(function(matrix, name) attr(matrix, "title") %||% name, matrices, names(matrices))
  matrices <- Map(as_labeled_matrix, matrices, titles)
  labels <- lapply(matrices, rownames)
  shared <- Reduce(intersect, labels)
  dropped <- setdiff(unlist(labels), shared)
  if (length(dropped) > 0 && unmatched == "error") {
    short <- which(vapply(labels, function(own) !all(dropped %in% own), TRUE))[1] # nolint: object_usage_linter.
    abort(c(
      "The labels do not match: {titles[[short]]} lacks {.val {setdiff(dropped, labels[[short]])}}.",
      i = "Correct the spelling, or set {.arg unmatched} to {.val drop} to compare shared labels only."
    ))
  }
  if (length(shared) < 3) {
    abort("The matrices share {length(shared)} label{?s}, and at least 3 are needed.")
  }
  order <- if (sorted) sort_anywhere(shared) else shared
  matrices <- lapply(matrices, function(matrix) unname(matrix[order, order]))

  symmetric <- all(vapply(matrices, is_symmetric, TRUE))
  used <- if (symmetric) lower.tri(matrices[[1]]) else diag(length(order)) == 0
  diag(used) <- isTRUE(diagonal)
  for (name in names(matrices)) {
    check_cells_vary(matrices[[name]][used], titles[[name]])
  }
  gaps <- sum(is.na(Reduce(`+`, matrices))[used])
  list(
    matrices = matrices,
    used = used,
    cells = paste(
      if (symmetric) "one triangle" else "both triangles",
      if (isTRUE(diagonal)) "with the diagonal" else "without the diagonal"
    ),
    note = join_notes(
      if (length(dropped) > 0) paste("unmatched and left out:", toString(dropped)),
      if (gaps > 0) paste(gaps, "of", sum(used), "cells missing"),
      if (any(is.na(matrices[[1]]) & is.na(matrices[[2]]) & used)) {
        "p errs on the high side, as the matrices lack the same cells and so share fewer when permuted"
      }
    )
  )
}

as_labeled_matrix <- function(x, title) {
  unlabeled_dist <- inherits(x, "dist") && is.null(attr(x, "Labels"))
  x <- as.matrix(x)
  if (!is.numeric(x) || nrow(x) != ncol(x) || any(is.infinite(x))) {
    abort("{title} must be a square matrix of finite numbers.")
  }
  rows <- rownames(x) %||% colnames(x)
  columns <- colnames(x) %||% rows
  if (is.null(rows) || unlabeled_dist) {
    abort("{title} has no labels. Stimuli are matched by label, so give it row and column names.")
  }
  if (anyDuplicated(rows) || !setequal(rows, columns)) {
    odd <- unique(c(rows[duplicated(rows)], setdiff(rows, columns), setdiff(columns, rows))) # nolint
    abort("{title} must have each label once on its rows and once on its columns. Check {.val {odd}}.")
  }
  x <- matrix(x[, match(rows, columns)], nrow(x), dimnames = list(rows, rows))
  for (triangle in list(upper.tri(x), lower.tri(x))) {
    if (all(is.na(x[triangle]))) x[triangle] <- t(x)[triangle]
  }
  x
}

is_symmetric <- function(x) {
  scale <- max(abs(x), 0, na.rm = TRUE)
  all(is.na(x) == is.na(t(x))) && all(abs(x - t(x)) <= 1e-12 * scale, na.rm = TRUE)
}

check_cells_vary <- function(cells, title) {
  if (all(is.na(cells))) {
    abort("{title} is empty: it has no values to compare. Check that it is the matrix you meant.")
  }
  if (is_constant(cells)) {
    abort(c(
      "{title} is constant: every compared cell is {.val {cells[!is.na(cells)][1]}}.",
      i = "A correlation needs values that vary. Check that it is the matrix you meant."
    ))
  }
}
