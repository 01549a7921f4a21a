# Samplers of one posterior: a Dirichlet-process mixture with concentration prior$alpha, in which
# Sigma ~ inverse-Wishart(prior$df, prior$scale * I) and mu ~ N(0, Sigma / prior$kappa).
#
# Each runs one chain and returns `draws` evenly spaced rows of labels from its second half.

lastHalf <- function(labels, draws) {
  labels[round(seq(nrow(labels) / 2 + 1, nrow(labels), length.out = draws)), , drop = FALSE]
}

quietly <- function(expr) {
  hide <- function(x, type) utils::capture.output(invisible(x), file = nullfile(), type = type)
  hide(hide(expr, "output"), "message")
}

bnpmixSampler <- function(method) {
  function(x, prior, sweeps, draws) {
    d <- ncol(x)
    fit <- BNPmix::PYdensity(
      x,
      mcmc = list(
        niter = sweeps, nburn = sweeps %/% 2, method = method, model = "LS", hyper = FALSE,
        print_message = FALSE
      ),
      prior = list(
        strength = prior$alpha, discount = 0, m0 = rep(0, d), k0 = prior$kappa, n0 = prior$df,
        Sigma0 = diag(prior$scale, d)
      ),
      output = list(grid = x[1:2, ], out_type = "CLUST")
    )
    fit$clust[round(seq(1, nrow(fit$clust), length.out = draws)), , drop = FALSE] + 1
  }
}

peerSamplers <- list(
  vstmix = function(x, prior, sweeps, draws) {
    vstmix::clusterDraws(vstmix::fitDPMixture(
      x,
      n.pcs = NULL, model = "conjugate", chains = 1,
      prior = do.call(vstmix::mixturePrior, c(prior, mean = 0)),
      sweeps = sweeps, burn.in = sweeps %/% 2, draws = draws, num.threads = 1, verbose = FALSE
    ))
  },
  # bayesm learns every hyperparameter on a grid, so each is fixed by a grid of no width.
  bayesm = function(x, prior, sweeps, draws) {
    point <- function(value) value + c(0, 1e-5)
    target <- log(prior$alpha * (-digamma(1) + log(nrow(x))))
    clusters <- uniroot(function(k) digamma(k) - target, c(1, 1e4), tol = 1e-9)$root
    quietly(fit <- bayesm::rDPGibbs(
      Prior = list(
        lambda_hyper = list(
          alim = point(prior$kappa), nulim = point(log(prior$df - ncol(x) + 1)),
          vlim = point(prior$scale / prior$df)
        ),
        Prioralpha = list(Istarmin = clusters, Istarmax = clusters + 1e-3, power = 0)
      ),
      Data = list(y = x),
      Mcmc = list(R = sweeps, nprint = 0, SCALE = FALSE, gridsize = 2)
    ))
    lastHalf(fit$nmix$zdraw, draws)
  },
  `BNPmix ICS` = bnpmixSampler("ICS"),
  `BNPmix slice` = bnpmixSampler("SLI")
)
