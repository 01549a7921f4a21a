// Glue for the mixture sampler.
#include <stdexcept>

#include "mixture/chain.h"
#include "mixture/membership.h"
#include "mixture/start.h"
#include "r_matrix.h"
#include "r_runtime.h"
#include "summary/gather.h"

namespace {

using namespace vstmix::mixture;  // NOLINT(google-build-using-namespace)

void require(bool holds, const char* part) {
  if (!holds) throw std::invalid_argument(std::string("Its part \"") + part + "\" is invalid.");
}

void read_vector(const Rcpp::NumericVector& from, int dim, Vector& to) {
  require(from.size() == dim, "prior");
  std::copy(from.begin(), from.end(), to.begin());
}

void read_matrix(const Rcpp::NumericMatrix& from, Matrix& to) {
  const Layout& layout = to.layout();
  require(from.nrow() == layout.dim && from.ncol() == layout.dim, "prior");
  for (int a = 0; a < layout.dim; ++a) {
    const int first = layout.first_column(a);
    for (int b = first; b < first + layout.order(); ++b) to.row(a)[b] = from(a, b);
  }
  to.mirror();
}

PositivePrior read_positive(const Rcpp::NumericVector& from) {
  require(from.size() == 3, "prior");
  return {from[0], from[1], from[2]};
}

Prior read_prior(const Rcpp::List& from, const Layout& layout) {
  Prior prior(layout);
  prior.start.alpha = from["alpha"];
  prior.start.kappa = from["kappa"];
  prior.start.df = from["df"];
  prior.start.tail_df = from["tail.df"];
  read_vector(from["mean"], layout.dim, prior.start.mean);
  read_matrix(from["scale"], prior.start.scale);
  read_vector(from["centre"], layout.dim, prior.data_mean);
  read_matrix(from["covariance"], prior.covariance);
  prior.min_variance = from["min.variance"];
  require(prior.min_variance >= 0 && prior.min_variance <= 1, "prior");
  const Rcpp::List learned = from["learned"];
  prior.learned = {learned["alpha"], learned["kappa"], learned["df"],
                   learned["mean"],  learned["scale"], learned["tail.df"]};
  prior.alpha = read_positive(from["alpha.prior"]);
  prior.kappa = read_positive(from["kappa.prior"]);
  prior.excess = read_positive(from["excess.prior"]);
  prior.tail_df = read_positive(from["tail.df.prior"]);
  return prior;
}

// `from` is made by errorModel() in R.
MeasurementErrorModel read_measurement_errors(const Rcpp::List& from, const Layout& layout,
                                              int items) {
  enum Column : int {
    item,
    direction,
    precision,
    weighted_mean,
    half_width,
    limit,
    logistic_scale,
    columns
  };
  const Rcpp::NumericMatrix terms = from["terms"];
  const Rcpp::NumericMatrix directions = from["directions"];
  require(terms.ncol() == columns && directions.nrow() == layout.dim, "errors");
  MeasurementErrorModel measurement_errors{{}, Buffer<double>(directions.ncol() * layout.stride())};
  for (int j = 0; j < directions.ncol(); ++j) {
    std::copy_n(&directions(0, j), layout.dim, &measurement_errors.directions[j * layout.stride()]);
  }
  for (int t = 0; t < terms.nrow(); ++t) {
    require(terms(t, item) >= (t > 0 ? terms(t - 1, item) : 1) && terms(t, item) <= items &&
                terms(t, direction) >= 1 && terms(t, direction) <= directions.ncol(),
            "errors");
    measurement_errors.terms.push_back(
        {static_cast<int>(terms(t, item)) - 1, static_cast<int>(terms(t, direction)) - 1,
         terms(t, precision), terms(t, weighted_mean), terms(t, half_width), terms(t, limit),
         terms(t, logistic_scale)});
  }
  return measurement_errors;
}

// `from` is made by mixtureProblem() in R.
Problem read_problem(const Rcpp::List& from, vstmix::Runtime& runtime) {
  const Rcpp::NumericMatrix points = from["points"];
  require(points.nrow() > 0 && points.ncol() > 0 && points.ncol() <= max_dim, "data");
  const Layout layout{points.ncol(), from["diagonal"], runtime.instruction_set(), &runtime};
  const Rcpp::List moves = from["moves"];
  return {layout,
          Rcpp::as<std::string>(from["model"]),
          Items(layout, vstmix::view(points)),
          read_measurement_errors(from["errors"], layout, points.nrow()),
          read_prior(from["prior"], layout),
          {moves["proposals"], moves["update.interval"], moves["scale.shifts"], moves["scan"],
           moves["always.anneal"]}};
}

std::vector<Problem> read_problems(const Rcpp::List& from, vstmix::Runtime& runtime) {
  std::vector<Problem> problems;
  for (const Rcpp::List problem : from) problems.push_back(read_problem(problem, runtime));
  return problems;
}

std::vector<int> read_labels(const Rcpp::IntegerVector& from) {
  std::vector<int> labels(from.size());
  std::transform(from.begin(), from.end(), labels.begin(),
                 [](int label) { return std::max(label, 0) - 1; });
  return labels;
}

void write_labels(const std::vector<int>& labels, int* to) {
  std::transform(labels.begin(), labels.end(), to, [](int label) { return label + 1; });
}

// The generator's words are saved a byte at a time, lowest first, to read the same everywhere.
ChainState read_state(const Rcpp::List& from) {
  const double sweep = from["sweep"];
  const Rcpp::RawVector bytes = from["random"];
  require(sweep >= 0 && sweep < 1e15 && bytes.size() == 32, "chain state");
  ChainState state{static_cast<std::int64_t>(sweep),
                   {},
                   {read_labels(from["labels"]), Rcpp::as<std::vector<double>>(from["parameters"]),
                    Rcpp::as<std::vector<std::uint8_t>>(from["levels"]),
                    Rcpp::as<std::vector<double>>(from["errors"])}};
  for (int b = 0; b < 32; ++b) state.random[b / 8] |= std::uint64_t{bytes[b]} << (b % 8 * 8);
  require(state.random != vstmix::Random::State{}, "chain state");
  return state;
}

Rcpp::List write_state(const ChainState& state) {
  Rcpp::RawVector bytes(32);
  for (int b = 0; b < 32; ++b) bytes[b] = static_cast<Rbyte>(state.random[b / 8] >> (b % 8 * 8));
  Rcpp::IntegerVector labels(state.sample.labels.size());
  write_labels(state.sample.labels, labels.begin());
  return Rcpp::List::create(Rcpp::Named("sweep") = static_cast<double>(state.sweep),
                            Rcpp::Named("random") = bytes, Rcpp::Named("labels") = labels,
                            Rcpp::Named("parameters") = state.sample.parameters,
                            Rcpp::Named("levels") = state.sample.levels,
                            Rcpp::Named("errors") = state.sample.measurement_errors);
}

std::vector<Sample> read_samples(const Rcpp::List& chain) {
  Rcpp::IntegerMatrix labels = chain["labels"];
  Rcpp::RawMatrix levels = chain["levels"];
  const Rcpp::List parameters = chain["parameters"];
  std::vector<Sample> samples;
  samples.reserve(labels.ncol());
  for (int d = 0; d < labels.ncol(); ++d) {
    samples.push_back({read_labels(labels.column(d)),
                       Rcpp::as<std::vector<double>>(parameters[d]),
                       {levels.column(d).begin(), levels.column(d).end()},
                       {}});
  }
  return samples;
}

Rcpp::NumericMatrix write_trace(const std::vector<Draw>& draws) {
  const std::array<std::pair<const char*, double Draw::*>, 4> columns{
      {{"clusters", &Draw::clusters},
       {"alpha", &Draw::alpha},
       {"log.density", &Draw::log_density},
       {"entropy", &Draw::entropy}}};
  Rcpp::NumericMatrix trace(static_cast<int>(draws.size()), static_cast<int>(columns.size()));
  Rcpp::CharacterVector names(trace.ncol());
  for (int c = 0; c < trace.ncol(); ++c) {
    names[c] = columns[c].first;
    for (int d = 0; d < trace.nrow(); ++d) trace(d, c) = draws[d].*columns[c].second;
  }
  Rcpp::colnames(trace) = names;
  return trace;
}

std::vector<int> read_trace_clusters(const Rcpp::NumericMatrix& trace) {
  const auto names = Rcpp::as<std::vector<std::string>>(Rcpp::colnames(trace));
  const auto position = std::find(names.begin(), names.end(), "clusters");
  require(position != names.end(), "trace");
  const auto column = trace.column(static_cast<int>(position - names.begin()));
  return {column.begin(), column.end()};
}

Rcpp::List write_result(const ChainResult& result) {
  const int count = static_cast<int>(result.draws.size());
  Rcpp::IntegerMatrix labels(static_cast<int>(result.state.sample.labels.size()), count);
  Rcpp::RawMatrix levels(static_cast<int>(result.state.sample.levels.size()), count);
  Rcpp::List parameters(count);
  for (int d = 0; d < count; ++d) {
    const Draw& draw = result.draws[d];
    write_labels(draw.sample.labels, &labels(0, d));
    std::copy(draw.sample.levels.begin(), draw.sample.levels.end(), levels.column(d).begin());
    parameters[d] = draw.sample.parameters;
  }
  return Rcpp::List::create(Rcpp::Named("state") = write_state(result.state),
                            Rcpp::Named("labels") = labels, Rcpp::Named("parameters") = parameters,
                            Rcpp::Named("levels") = levels,
                            Rcpp::Named("trace") = write_trace(result.draws));
}

}  // namespace

// What R must know of the sampler to schedule it, and to reject unsupported input.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_mixture_limits() {
  return Rcpp::List::create(Rcpp::Named("restart.interval") = double{sweeps_between_restarts},
                            Rcpp::Named("dimensions") = double{max_dim});
}

// [[Rcpp::export(rng = false)]]
int cpp_apparent_clusters(const Rcpp::List& problem, const Rcpp::List& settings) {
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  return apparent_clusters(read_problem(problem, runtime));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_start_chains(const Rcpp::List& problem, const std::vector<double>& seeds,
                            const std::vector<int>& clusters, const Rcpp::List& settings) {
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  const Problem posterior = read_problem(problem, runtime);
  std::vector<ChainState> states(seeds.size());
  runtime.parallel_for(states.size(), [&](std::size_t c, int) {
    states[c] =
        start_chain(posterior, static_cast<std::uint64_t>(seeds[c]), clusters.at(c), runtime);
  });
  Rcpp::List written;
  for (const ChainState& state : states) written.push_back(write_state(state));
  return written;
}

// Each task has the number of its problem, a state, the last sweep and the sweeps to keep.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_run_chains(const Rcpp::List& problems, const Rcpp::List& tasks,
                          const Rcpp::List& settings) {
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  const std::vector<Problem> posteriors = read_problems(problems, runtime);
  std::vector<const Problem*> targets;
  std::vector<ChainOptions> options;
  std::vector<ChainResult> results;
  for (const Rcpp::List task : tasks) {
    const int index = Rcpp::as<int>(task["problem"]) - 1;
    targets.push_back(&posteriors.at(index));
    const Rcpp::NumericVector keep = task["keep"];
    options.push_back({static_cast<std::int64_t>(Rcpp::as<double>(task["last.sweep"])),
                       std::vector<std::int64_t>(keep.begin(), keep.end())});
    results.push_back({read_state(task["state"]), {}});
  }
  runtime.parallel_for(results.size(), [&](std::size_t c, int) {
    results[c] = run_chain(*targets[c], std::move(results[c].state), options[c], runtime);
  });
  Rcpp::List written;
  for (ChainResult& result : results) written.push_back(write_result(std::exchange(result, {})));
  return written;
}

// Each chain comes with the index of its view, and all have equally many draws.
// [[Rcpp::export(rng = false)]]
Rcpp::IntegerMatrix cpp_gather_draws(const Rcpp::List& chains, const Rcpp::List& indices,
                                     const Rcpp::List& settings) {
  const int draws = Rcpp::IntegerMatrix(Rcpp::List(chains[0])["labels"]).ncol();
  const int items = static_cast<int>(Rcpp::IntegerVector(indices[0]).size());
  Rcpp::IntegerMatrix gathered = Rcpp::no_init(draws * static_cast<int>(chains.size()), items);
  std::vector<vstmix::summary::ChainLabels> sources;
  for (int c = 0; c < chains.size(); ++c) {
    const Rcpp::List chain = chains[c];
    const Rcpp::IntegerMatrix labels = chain["labels"];
    sources.push_back(
        {labels.begin(), labels.nrow(), read_trace_clusters(chain["trace"]), INTEGER(indices[c])});
  }
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  vstmix::summary::gather_draws(sources, items, gathered.begin(), runtime);
  return gathered;
}

// Sums over the draws of one view's chains. `groups` numbers the cluster of each of its points.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_memberships(const Rcpp::List& problem, const Rcpp::List& chains,
                                    const Rcpp::IntegerVector& groups, int group_count,
                                    const Rcpp::NumericMatrix& points,
                                    const Rcpp::List& measurement_errors,
                                    const Rcpp::List& settings) {
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  const Problem posterior = read_problem(problem, runtime);
  require(points.ncol() == posterior.layout.dim, "projection");
  const Grouping grouping{read_labels(groups), group_count};
  const Newcomers newcomers{
      Items(posterior.layout, vstmix::view(points)),
      read_measurement_errors(measurement_errors, posterior.layout, points.nrow())};
  std::vector<std::vector<Sample>> samples;
  for (const Rcpp::List chain : chains) samples.push_back(read_samples(chain));
  std::vector<std::vector<double>> sums(samples.size());
  runtime.parallel_for(samples.size(), [&](std::size_t c, int) {
    sums[c] = sum_memberships(posterior, samples[c], grouping, newcomers, runtime);
  });
  Rcpp::NumericMatrix total(group_count + 1, points.nrow());
  for (const std::vector<double>& worker_sums : sums) {
    std::transform(worker_sums.begin(), worker_sums.end(), total.begin(), total.begin(),
                   std::plus<>());
  }
  return total;
}
