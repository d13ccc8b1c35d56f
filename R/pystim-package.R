#' @keywords internal
"_PACKAGE"

#' @importFrom generics tidy
#' @export
generics::tidy
