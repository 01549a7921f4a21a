expectDrawable <- function(plot.object) {
  withr::local_pdf(NULL)
  expect_no_warning(print(plot.object))
  invisible(plot.object)
}

# The data of the first layer that has this column.
dataWith <- function(plot.object, column) {
  frames <- c(list(plot.object$data), lapply(plot.object$layers, function(layer) layer$data))
  Find(function(frame) column %in% names(frame), frames)
}

axisText <- function(plot.object, axis) plot.object$scales$get_scales(axis)$labels
