# A joint-distribution test of the sampler (Geweke 2004), shared by the quick and the long tests.
#
# Parameters and data are drawn from the model's definition, with base R alone. The parameters are
# then an exact draw from the posterior, so running a correct sampler from them leaves their joint
# distribution with the data unchanged. Replicates are independent, so a paired test applies.

drawWishart <- function(df, scale) {
  d <- nrow(scale)
  bartlett <- diag(sqrt(rchisq(d, df - seq_len(d) + 1)), d)
  bartlett[upper.tri(bartlett)] <- rnorm(d * (d - 1) / 2)
  crossprod(bartlett %*% chol(scale))
}

drawGaussian <- function(mean, precision) mean + backsolve(chol(precision), rnorm(length(mean)))

# The lower-triangular G with G'G = x.
lowerRoot <- function(x) {
  back <- rev(seq_len(nrow(x)))
  chol(x[back, back, drop = FALSE])[back, back, drop = FALSE]
}

levelWeights <- 2^(-6:2)

levelProbabilities <- function(tail.df) {
  logs <- pmax(tail.df / 2 * (log(levelWeights) - levelWeights + 1), -40)
  exp(logs) / sum(exp(logs))
}

# `fault` plants an error: it is the power by which a density is multiplied, as by a lost Jacobian.
drawPositives <- function(model, d, order, fault) {
  student <- model == "student"
  shape <- 10 + fault[["alpha"]]
  repeat {
    excess <- 1 / rgamma(1, 0.5 - fault[["df"]], order / 2)
    if (model == "rasmussen" || runif(1) < exp(-excess / (4 * d))) break
  }
  list(
    alpha = if (model == "rasmussen") 1 / rgamma(1, 0.5, 0.5) else rgamma(1, shape, 10),
    kappa = rgamma(1, 0.25, if (student) 2 else 0.5),
    df = order - 1 + if (student) rgamma(1, 2, 1 / (10 + 2 * order)) else excess,
    tail.df = if (student) rgamma(1, 2, 0.1)
  )
}

drawModel <- function(kind, n, centre, covariance, min.variance, fault = c(alpha = 0, df = 0)) {
  d <- length(centre)
  diagonal <- kind$covariance == "diagonal"
  rasmussen <- kind$model == "rasmussen"
  order <- if (diagonal) 1 else d
  wishart <- function(df, scale) {
    if (diagonal) diag(diag(scale) * rchisq(d, df), d) else drawWishart(df, scale)
  }
  byRows <- function(x) if (diagonal) diag(x) else t(x)[upper.tri(x, diag = TRUE)]

  hyper <- drawPositives(kind$model, d, order, fault)
  mean <- drawGaussian(centre, solve(covariance))
  repeat {
    w <- wishart(order, covariance / order)
    if (all(diag(lowerRoot(w))^2 >= min.variance * diag(lowerRoot(covariance))^2)) break
  }
  labels <- 1L
  for (i in seq_len(n - 1)) {
    labels[i + 1] <- sample.int(max(labels) + 1, 1, prob = c(tabulate(labels), hyper$alpha))
  }
  precisions <- replicate(max(labels), wishart(hyper$df, solve(hyper$df * w)), simplify = FALSE)
  if (kind$covariance == "shared") precisions[] <- precisions[1]
  r <- drawWishart(d, solve(d * covariance))
  means <- lapply(precisions, function(s) drawGaussian(mean, if (rasmussen) r else hyper$kappa * s))
  levels <- if (length(hyper$tail.df)) sample(9, n, TRUE, levelProbabilities(hyper$tail.df))
  points <- do.call(rbind, Map(labels, levelWeights[c(levels, rep(7, n))[seq_len(n)]], f = {
    function(k, weight) drawGaussian(means[[k]], weight * precisions[[k]])
  }))
  parameters <- c(
    alpha = hyper$alpha, kappa = if (!rasmussen) hyper$kappa, df = hyper$df, mean = mean,
    scale = byRows(hyper$df * w), tail.df = hyper$tail.df,
    precision = if (kind$covariance == "shared") byRows(lowerRoot(precisions[[1]])),
    r = if (rasmussen) byRows(lowerRoot(r))
  )
  list(
    points = points, labels = labels, levels = as.raw(levels - 1), names = names(parameters),
    parameters = unname(c(parameters, if (rasmussen) unlist(means)))
  )
}

# Terms of a measurement error model, with a row for each of `item`.
makeErrorTerms <- function(item, direction, precision = 0, weighted.mean = 0, half.width = Inf,
                           limit = Inf, logistic.scale = 1) {
  columns <- mget(names(formals()))
  do.call(cbind, lapply(columns, function(column) rep_len(as.double(column), length(item))))
}

# Observes true points imperfectly. In each item the first coordinate is hidden, or censored by a
# logistic curve, or has Gaussian noise, and the last is rounded. The axes are turned by an angle.
observePoints <- function(points) {
  n <- nrow(points)
  d <- ncol(points)
  axes <- qr.Q(qr(matrix(sin(seq_len(d^2)^2), d)))
  true <- points %*% axes
  seen <- true
  way <- rep_len(c("hidden", "censored", "noisy"), n)
  noisy <- way == "noisy"
  censored <- way == "censored" & runif(n) < plogis(0.5, true[, 1], 0.7)
  reading <- true[, 1] + rnorm(n, sd = 0.8)
  uncertain <- which(way == "hidden" | censored | noisy)
  seen[uncertain, 1] <- 0.3
  seen[, d] <- 1.5 * round(true[, d] / 1.5)
  terms <- rbind(
    makeErrorTerms(
      uncertain, 1,
      precision = noisy[uncertain] / 0.8^2,
      weighted.mean = noisy[uncertain] * (reading[uncertain] - 0.3) / 0.8^2,
      limit = ifelse(censored[uncertain], 0.5 - 0.3, Inf), logistic.scale = 0.7
    ),
    makeErrorTerms(seq_len(n), d, half.width = 0.75)
  )
  terms <- terms[order(terms[, "item"]), ]
  list(
    points = seen %*% t(axes), errors = list(terms = terms, directions = axes),
    values = (true - seen)[terms[, c("item", "direction")]]
  )
}

# Functions of parameters, labels and data, so that the test sees how these depend on each other.
jointStatistics <- function(state, names, view) {
  parameters <- state$parameters
  labels <- state$labels
  points <- view$points
  terms <- view$errors$terms
  for (t in seq_len(nrow(terms))) {
    shift <- state$errors[t] * view$errors$directions[, terms[t, "direction"]]
    points[terms[t, "item"], ] <- points[terms[t, "item"], ] + shift
  }
  levels <- as.integer(state$levels)
  x <- stats::setNames(parameters[seq_along(names)], names)
  members <- points[labels == labels[1], 1]
  centre <- x[[grep("^mean", names)[1]]]
  width <- x[[grep("^scale", names)[1]]] / x[["df"]]
  means <- matrix(parameters[-seq_along(names)], ncol(points))
  c(
    x, abs = abs(x), clusters = max(labels), largest = max(tabulate(labels)),
    singletons = sum(tabulate(labels) == 1), pair = labels[1] == labels[2],
    last.pair = labels[1] == labels[length(labels)], width = width,
    scatter = sum((members - mean(members))^2) / width, offset = abs(mean(members) - centre),
    shrinkage = (mean(members) - centre)^2 / width * c(x[names == "kappa"], 1)[[1]],
    distance = abs(points[1, 1] - points[2, 1]) * (labels[1] == labels[2]),
    residual = if (length(means)) abs(means[1, labels[1]] - mean(members)) / sqrt(width),
    mean.offset = if (length(means)) abs(means[1, labels[1]] - centre),
    level = if (length(levels)) c(levels[1], mean(levels), sd(levels)),
    weighted = if (length(levels)) 2^levels[1] * (members[1] - mean(members))^2 / width,
    error = utils::head(state$errors, 6), error.size = abs(utils::head(state$errors, 6)),
    error.squares = if (nrow(terms)) sum(state$errors^2),
    cluster.size = sum(labels == labels[1]), item.residual = abs(members[1] - mean(members))
  )
}

# A z score for each statistic. Under a correct sampler the values before and after
# have one distribution, so their ranks among all values have equal means. `sweeps` is a multiple
# of 32, at which a chain saves its full state.
jointScores <- function(kind, replicates, n, d, sweeps = 32, moves = list(proposals = 2),
                        min.variance = 1e-2, fault = c(alpha = 0, df = 0),
                        measurement.error = FALSE) {
  internal <- asNamespace("vstmix")
  centre <- seq_len(d) / 2
  covariance <- diag(seq_len(d), d) + if (kind$covariance == "diagonal") 0 else 0.6
  settings <- c(kind, list(prior = vstmix::mixturePrior()))
  prior <- internal$resolvePrior(settings, rbind(diag(d), 0))
  prior[c("centre", "covariance", "min.variance")] <- list(centre, covariance, min.variance)
  pairs <- lapply(seq_len(replicates), function(replicate) {
    # The priors' tails reach data that double precision cannot hold. Rejecting on the data alone
    # leaves each posterior as it is.
    repeat {
      truth <- tryCatch(
        drawModel(kind, n, centre, covariance, min.variance, fault),
        error = function(singular) NULL
      )
      if (!is.null(truth) && max(abs(truth$points)) < 1e4) break
    }
    no.errors <- list(terms = makeErrorTerms(integer(), 1), directions = diag(d))
    view <- list(points = truth$points, errors = no.errors, values = numeric())
    if (measurement.error) view <- observePoints(truth$points)
    posterior <- c(view, list(dims = d, prior = prior), kind)
    problem <- internal$mixtureProblem(posterior, view$points, kind$model)
    problem$moves[names(moves)] <- moves
    state <- c(
      truth[c("labels", "parameters", "levels")],
      list(sweep = 0, random = as.raw(sample(0:255, 32)), errors = view$values)
    )
    task <- list(problem = 1L, seed = 1, state = state, last.sweep = sweeps, keep = sweeps)
    after <- internal$cpp_run_chains(list(problem), list(task), internal$runtimeSettings(1))[[1]]
    sapply(list(state, after$state), jointStatistics, truth$names, view)
  })
  apply(simplify2array(pairs), 1, function(values) {
    ranks <- matrix(rank(values), 2)
    change <- ranks[2, ] - ranks[1, ]
    mean(change) / sd(change) * sqrt(replicates)
  })
}
