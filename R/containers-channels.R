#' The channels of a container that has several for each slide
#' @param x An `RGList` or an `NChannelSet`.
#' @return Character vector, without backgrounds such as `"Rb"`. Red comes before green.
#' @noRd
channelNames <- function(x) {
  if (methods::is(x, "RGList")) {
    return(c("R", "G"))
  }
  names <- sort(Biobase::assayDataElementNames(x), method = "radix")
  names <- setdiff(names, paste0(names, "b"))
  names[order(names != "R")]
}

hasChannels <- function(x) containerKind(x) %in% c("rglist", "nchannel")

slideNames <- function(x) if (containerKind(x) == "rglist") colnames(x$R) else colnames(x)

joinChannels <- function(x, name) {
  channels <- channelNames(x)
  values <- if (containerKind(x) == "rglist") {
    lapply(channels, function(channel) x[[channel]])
  } else {
    lapply(channels, Biobase::assayDataElement, object = x)
  }
  if (any(lengths(values) == 0) || length(unique(lapply(values, dim))) > 1) {
    raiseError("{.arg {name}} must hold the channels {.field {channels}}, of one size.")
  }
  slides <- slideNames(x) %||% seq_len(NCOL(values[[1]]))
  values <- do.call(cbind, values)
  colnames(values) <- paste0(slides, ".", rep(channels, each = length(slides)))
  values
}

#' A container whose channels hold new values, without its backgrounds
#' @inheritParams replaceMatrix
#' @noRd
replaceChannels <- function(x, values) {
  channels <- channelNames(x)
  columns <- split(seq_len(ncol(values)), gl(length(channels), ncol(values) / length(channels)))
  if (containerKind(x) == "rglist") {
    for (k in 1:2) x[[channels[k]]][] <- values[, columns[[k]]]
    x$Rb <- x$Gb <- NULL
    return(x)
  }
  parts <- lapply(columns, function(j) `dimnames<-`(values[, j, drop = FALSE], dimnames(x)))
  replaceElements(Biobase::selectChannels(x, channels), stats::setNames(parts, channels))
}

#' The annotation of the slides, repeated for each channel
#' @inheritParams channelNames
#' @noRd
channelTargets <- function(x) {
  slides <- if (containerKind(x) == "rglist") x$targets else Biobase::pData(x)
  channels <- channelNames(x)
  channel <- rep(channels, each = ncol(x))
  if (!is.data.frame(slides) || nrow(slides) != ncol(x)) {
    return(data.frame(channel))
  }
  targets <- cbind(slides[rep(seq_len(ncol(x)), length(channels)), , drop = FALSE], channel)
  if (identical(channels, c("R", "G")) && all(c("Cy5", "Cy3") %in% names(targets))) {
    targets$target <- c(as.character(slides$Cy5), as.character(slides$Cy3))
  }
  targets
}
