# Formulas travel in shared files, so one is checked as a tree before any of it is evaluated.

formula_operators <- c("+", "-", "*", "/", ":", "^", "(")
formula_functions <- c(
  "abs", "cbind", "exp", "factor", "I", "log", "log10", "log1p", "log2", "offset", "poly",
  "scale", "sqrt"
)

# The response, the fixed part and the random terms of an lme4 formula.
parse_mixed_formula <- function(formula) {
  tree <- if (is.character(formula)) parse_text(formula) else formula
  if (!is_call_to(tree, "~") || length(tree) != 3) {
    abort("The formula needs a response and predictors, as in {.code y ~ x + (1 | item)}.")
  }
  check_arithmetic(tree[[2]])
  parts <- split_random_terms(tree[[3]])
  fixed <- parts$fixed %||% 1
  check_terms(fixed)
  for (term in parts$random) {
    check_terms(term[[2]])
    if (!all(all.names(term[[3]]) %in% c(":", "/", "(", all.vars(term[[3]])))) {
      refuse_in_formula(term[[3]])
    }
    check_terms(term[[3]])
  }
  if (length(parts$random) == 0) {
    abort("The formula has no random effects. Add a term such as {.code (1 | item)}.")
  }
  list(
    response = tree[[2]], fixed = fixed, random = parts$random, columns = all.vars(tree),
    groups = unique(unlist(lapply(parts$random, function(term) all.vars(term[[3]]))))
  )
}

parse_text <- function(text) {
  tryCatch(str2lang(text), error = function(e) {
    abort(c(
      "Cannot read {.val {text}} as one formula.",
      i = "Write it as in {.code y ~ x + (1 | item)}, with backticks around names that have spaces."
    ))
  })
}

deparse_line <- function(tree) paste(trimws(deparse(tree, width.cutoff = 500)), collapse = " ")

is_call_to <- function(tree, names) {
  is.call(tree) && is.symbol(tree[[1]]) && as.character(tree[[1]]) %in% names
}

split_random_terms <- function(tree) {
  if (is_call_to(tree, "(") && is_call_to(tree[[2]], c("|", "||"))) {
    return(list(fixed = NULL, random = list(tree[[2]])))
  }
  if (!is_call_to(tree, c("+", "-")) || length(tree) != 3) {
    return(list(fixed = tree, random = list()))
  }
  left <- split_random_terms(tree[[2]])
  right <- if (is_call_to(tree, "+")) split_random_terms(tree[[3]]) else list(fixed = tree[[3]])
  fixed <- if (is.null(right$fixed)) {
    left$fixed
  } else {
    as.call(list(tree[[1]], left$fixed %||% 1, right$fixed))
  }
  list(fixed = fixed, random = c(left$random, right$random))
}

check_terms <- function(tree) {
  if (is_call_to(tree, "^") && !(is_number(tree[[3]]) && tree[[3]] <= 20)) {
    refuse_in_formula(tree)
  }
  if (is_call_to(tree, formula_operators)) lapply(tree[-1], check_terms) else check_arithmetic(tree)
}

# Inside a function the operators compute, and `:` would make a sequence of any length.
check_arithmetic <- function(tree) {
  if (is_call_to(tree, c(setdiff(formula_operators, ":"), formula_functions))) {
    return(lapply(tree[-1], check_arithmetic))
  }
  is_column <- is.symbol(tree) && !as.character(tree) %in% c(".", "")
  if (!is_column && !is_number(tree) && !isTRUE(tree) && !isFALSE(tree)) {
    refuse_in_formula(tree)
  }
}

refuse_in_formula <- function(tree) {
  abort(c(
    "The formula may not contain {.code {deparse_line(tree)}}.",
    i = paste(
      "Only columns, formula operators, random terms such as {.code + (1 | item)} and the",
      "functions {formula_functions} are allowed. Compute anything else as a column first."
    )
  ))
}

# A one-sided formula that can see only the allowed functions.
sealed_formula <- function(tree) {
  allowed <- mget(
    c(formula_operators, formula_functions, "list"),
    envir = asNamespace("stats"), inherits = TRUE
  )
  allowed$factor <- as_factor
  stats::as.formula(call("~", tree), env = list2env(allowed, parent = emptyenv()))
}

evaluate_sealed <- function(tree, data) eval(tree, data, environment(sealed_formula(tree)))
