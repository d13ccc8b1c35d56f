# Formulas as another way to name columns. Nothing in them is evaluated.

is_formula <- function(x) inherits(x, "formula")

# The column names of `left ~ right | given`, each part of which is a sum of names.
formula_parts <- function(formula, usage) {
  names_in <- function(part) {
    if (is.null(part) || identical(part, 1)) {
      return(character())
    }
    if (is.name(part)) {
      return(as.character(part))
    }
    if (!is.call(part) || !deparse1(part[[1]]) %in% c("+", "(")) {
      abort(c("The formula may only name columns, and {.code {deparse1(part)}} is none.", i = "Write it as {usage}."))
    }
    unlist(lapply(as.list(part)[-1], names_in))
  }
  right <- formula[[length(formula)]]
  has_bar <- is.call(right) && identical(right[[1]], as.name("|"))
  list(
    left = names_in(if (length(formula) == 3) formula[[2]]),
    right = names_in(if (has_bar) right[[2]] else right), given = names_in(if (has_bar) right[[3]])
  )
}

wrong_formula <- function(formula, usage) {
  abort(c("{.code {deparse1(formula)}} is not of the right form.", i = "Write it as {usage}."))
}

# Of a function's first arguments, which may then come in any order.
the_one <- function(arguments, test) Find(test, arguments)

bootstrap_arguments <- function(arguments) {
  usage <- "~ x or y ~ x, with | cluster after it to resample clusters"
  formula <- the_one(arguments, is_formula)
  parts <- formula_parts(formula, usage)
  columns <- c(parts$left, parts$right)
  if (!length(columns) %in% 1:2 || length(parts$given) > 1) wrong_formula(formula, usage)
  statistic <- the_one(arguments, function(x) is.character(x) || is.function(x))
  list(
    data = the_one(arguments, is.data.frame), columns = columns, cluster = if (length(parts$given)) parts$given,
    statistic = statistic %||% c("mean", "pearson")[length(columns)]
  )
}

split_half_arguments <- function(arguments) {
  usage <- "rating ~ item | participant"
  formula <- the_one(arguments, is_formula)
  parts <- formula_parts(formula, usage)
  if (length(parts$left) != 1 || length(parts$right) == 0 || length(parts$given) != 1) wrong_formula(formula, usage)
  list(data = the_one(arguments, is.data.frame), value = parts$left, item = parts$right, participant = parts$given)
}

correlation_arguments <- function(arguments) {
  usage <- "~ a + b | a + c for two pairs, or ~ a + b | group"
  formula <- the_one(arguments, is_formula)
  parts <- formula_parts(formula, usage)
  first <- c(parts$left, parts$right)
  if (length(first) != 2 || !length(parts$given) %in% 1:2) wrong_formula(formula, usage)
  given <- stats::setNames(list(parts$given), c("between", "second")[length(parts$given)])
  c(list(data = the_one(arguments, is_table), first = first), given)
}

mantel_matrices <- function(formula, data, pair) {
  usage <- "x ~ y, or x ~ y | control"
  parts <- formula_parts(formula, usage)
  if (length(parts$left) != 1 || length(parts$right) != 1 || length(parts$given) > 1) wrong_formula(formula, usage)
  names <- unlist(parts)
  matrices <- lapply(names, function(name) {
    if (is.data.frame(data)) {
      return(pairs_to_matrix(data, name, pair))
    }
    found <- if (is.null(data)) get0(name, environment(formula)) else data[[name]]
    found %||% abort("There is no matrix {.val {name}}. For a column of that name, give {.arg data}.")
  })
  with_titles(stats::setNames(matrices, c("x", "y", "control")[seq_along(names)]), names)
}

# A pair that is given in one order only holds for both.
pairs_to_matrix <- function(data, value, pair) {
  if (length(pair) != 2) abort("{.arg pair} must name the two columns that hold a pair's stimuli.")
  check_columns(data, c(pair, value))
  check_numeric(data, value)
  sides <- vapply(data[pair], as.character, character(nrow(data)))
  if (!is.matrix(sides) || anyNA(sides) || anyDuplicated(sides)) {
    abort(c(
      "Each pair of {.val {pair}} must have its labels and one row, and there must be several.",
      i = "Average repeated ratings first, as with {.fn aggregate}."
    ))
  }
  labels <- unique(c(sides))
  values <- matrix(NA_real_, length(labels), length(labels), dimnames = list(labels, labels))
  values[sides[, 2:1]] <- data[[value]]
  values[sides] <- data[[value]]
  values
}
