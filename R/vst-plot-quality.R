#' Each sample's agreement, with the failed ones marked
#' @param fit A `VSTFit`.
#' @return A ggplot object.
#' @noRd
plotSampleQuality <- function(fit) {
  quality <- fit$quality
  states <- c(
    none = "Fitted", empty = "Empty", unrelated = "Unrelated", logged = "Logged", blank = "Blank"
  )
  samples <- data.frame(
    index = seq_len(nrow(quality)),
    agreement = replace(quality$agreement, is.na(quality$agreement), 0),
    state = factor(states[fit$quality$fault], states)
  )
  # Past this many samples, there is room only for the names of those that failed.
  named <- if (nrow(samples) <= 40) samples$index else utils::head(which(!isValidSample(fit)), 40)
  colours <- stats::setNames(c("grey35", safeColours[c(1, 6, 3, 2)]), states)
  ggplot2::ggplot(samples, ggplot2::aes(.data$index, .data$agreement, colour = .data$state)) +
    ggplot2::geom_point(size = if (nrow(samples) > 200) 0.8 else 2.2) +
    ggplot2::scale_x_continuous(
      "Sample",
      breaks = named, labels = marginNames(fit$data, 2)[named],
      guide = ggplot2::guide_axis(angle = 45, check.overlap = TRUE)
    ) +
    ggplot2::scale_y_continuous("Agreement with others") +
    ggplot2::expand_limits(y = 0:1) +
    ggplot2::scale_colour_manual(NULL, values = colours) +
    makePlotTheme(legend.position = "bottom")
}
