#' Use the mixture in bluster
#'
#' Makes a parameter object for `bluster::clusterRows()`, so that the mixture can stand in for any
#' other method in `scran::clusterCells()`, `bluster::clusterSweep()` or `bluster::TwoStepParam()`.
#'
#' @param ... Named arguments of [fitDPMixture()], other than `x` and `by`, and `k` or `min.size`
#'   for [clusterLabels()].
#' @param standardize Logical: whether to centre and scale each row. bluster's methods take the rows
#'   as coordinates, so it is off.
#' @param loss String: the rule by which [clusterLabels()] makes the labels.
#' @return A `DPMixtureParam`, which is a bluster `BlusterParam`. `[[` gets and sets its arguments.
#'   With it, `clusterRows()` gives a factor with one label for each row. With `full = TRUE` it
#'   gives a list of that factor, `clusters`, and the `DPMixtureFit`, in `objects$fit`.
#' @examplesIf requireNamespace("bluster", quietly = TRUE)
#' set.seed(1)
#' labels <- bluster::clusterRows(as.matrix(iris[1:4]), DPMixtureParam())
#' table(labels, iris$Species)
#' @export
DPMixtureParam <- function(..., standardize = FALSE, loss = c("modularity", "vi", "binder")) {
  if (!requireNamespace("bluster", quietly = TRUE)) {
    raiseError("{.fn DPMixtureParam} needs the Bioconductor package {.pkg bluster}.")
  }
  loss <- checkChoice(loss, lossNames)
  arguments <- list(..., standardize = checkFlag(standardize), loss = loss)
  # Holding the namespace makes a worker that receives the object load the package, and its class.
  methods::new("DPMixtureParam", arguments = checkParamArguments(arguments), home = topenv())
}

labelArguments <- c("loss", "k", "min.size")

checkParamArguments <- function(arguments) {
  allowed <- c(setdiff(names(formals(fitDPMixture)), c("x", "by")), labelArguments)
  unknown <- setdiff(names(arguments), allowed)
  if (length(unknown)) {
    raiseError(
      "{.fn DPMixtureParam} has no argument named {.val {unknown}}.",
      i = "Choose from {.arg {allowed}}."
    )
  }
  arguments
}

clusterWithParam <- function(x, BLUSPARAM, full = FALSE) { # nolint: object_name_linter.
  arguments <- BLUSPARAM@arguments
  fitRows <- function(...) fitDPMixture(x, by = "rows", ...)
  for.labels <- names(arguments) %in% labelArguments
  fit <- do.call(fitRows, arguments[!for.labels])
  labels <- do.call(function(...) clusterLabels(fit, ...), arguments[for.labels])
  clusters <- stats::setNames(factor(labels), rownames(x))
  if (full) list(clusters = clusters, objects = list(fit = fit)) else clusters
}

# bluster is only suggested, so the class that extends it is defined once both packages are loaded.
# The namespace is sealed by then, and this environment holds the definitions.
blusterDefinitions <- new.env()

defineBlusterParam <- function(...) {
  where <- blusterDefinitions
  methods::setPackageName("vstmix", where)
  methods::setClass(
    "DPMixtureParam",
    contains = methods::className("BlusterParam", "bluster"),
    slots = c(arguments = "list", home = "environment"), where = where
  )
  define <- function(generic, signature, method) {
    methods::setMethod(generic, signature, method, where = where)
  }
  define(bluster::clusterRows, c("ANY", "DPMixtureParam"), clusterWithParam)
  define("[[", "DPMixtureParam", function(x, i, j, ...) x@arguments[[i]])
  define("[[<-", "DPMixtureParam", function(x, i, j, ..., value) {
    x@arguments <- checkParamArguments(replace(x@arguments, i, list(value)))
    x
  })
  define("show", "DPMixtureParam", function(object) {
    values <- vapply(object@arguments, describe, "")
    writeLines(c("class: DPMixtureParam", paste0(names(values), ": ", values)))
  })
}

.onLoad <- function(libname, pkgname) {
  if (isNamespaceLoaded("bluster")) defineBlusterParam()
  setHook(packageEvent("bluster", "onLoad"), defineBlusterParam)
}
