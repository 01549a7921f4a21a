#include "mixture/bisection.h"

#include "mixture/log_product.h"

namespace vstmix::mixture {
namespace {

// The halves learn from each of the first items at once. Later items change them little, so they
// are allocated in full blocks, in batches that are a fraction of those allocated so far.
constexpr int allocated_singly = block_size;
constexpr int batch_divisor = 3;

// Together these make annealing cost about fifty sequential allocations.
constexpr int launch_scans = 16;
constexpr int annealing_scans = 24;
// Halves that still trade more than one item in this many in a scan are one cluster.
constexpr int items_per_move = 4;

// Small sets need annealing less, and in very large ones the launch would not settle. So its chance
// rises in proportion to the items, until a cut anneals `max_annealed` of them on average.
double annealing_chance(int count) {
  constexpr int fewest_items = 32;
  constexpr double chance_per_item = 1.0 / 4096;
  constexpr double max_annealed = 32;
  return count < fewest_items ? 0 : std::min(count * chance_per_item, max_annealed / count);
}

// Bounded odds keep every cut possible, and so every merge. A scan is off by at most exp(-25).
constexpr float max_log_odds = 25;
float bounded(float log_odds) { return std::clamp(log_odds, -max_log_odds, max_log_odds); }

}  // namespace

Cut::Cut(const Layout& layout, const Items& items)
    : halves{Cluster(layout), Cluster(layout)},
      members(items.count()),
      sides(items.padded_count()) {}

void Cut::label_second(int* labels, int label) const {
  labels[seeds[1]] = label;
  for (int m = 0; m < count; ++m) {
    if (sides[m] == 1) labels[members[m]] = label;
  }
}

Bisection::Bisection(const Problem& problem, Model& model, const Partition& partition)
    : layout_(problem.layout),
      always_anneal_(problem.moves.always_anneal),
      predictive_(model.trial_predictive()),
      partition_(partition),
      cut_(layout_, partition.items()),
      base_(partition.items().padded_count()),
      blocks_(layout_.dim, partition.items().padded_count()) {}

Cut& Bisection::cut(Random& random, const Seeds& seeds, const Pass& pass) {
  gather(seeds);
  const bool annealed = always_anneal_ || random.uniform() < annealing_chance(cut_.count);
  cut_.log_probability = annealed ? anneal(random, pass) : allocate_sequentially(random, pass);
  return cut_;
}

void Bisection::gather(const Seeds& seeds) {
  const int* labels = partition_.labels();
  const int first = labels[seeds[0]];
  const int second = labels[seeds[1]];
  int* members = cut_.members.data();
  int count = 0;
  for (int i = 0, n = partition_.items().count(); i < n; ++i) {
    members[count] = i;
    count += static_cast<int>(labels[i] == first) | static_cast<int>(labels[i] == second);
  }
  for (const int seed : seeds) {
    int* seed_entry = std::lower_bound(members, members + count, seed);
    std::copy(seed_entry + 1, members + count--, seed_entry);
  }
  cut_.seeds = seeds;
  cut_.count = count;
}

void Bisection::reset_halves() {
  for (int side = 0; side < 2; ++side) {
    cut_.halves[side].moments.clear();
    cut_.halves[side].moments.add(partition_.items()[cut_.seeds[side]]);
  }
}

void Bisection::copy_to_block(int member) {
  blocks_.set_position(member, point(member).position);
  blocks_.set_weight(member, point(member).weight);
}

Lanes Bisection::block_log_odds(int member, const int* sides) const {
  std::array<Lanes, 2> weights;
  predictive_.score(
      {blocks_.at(member - member % block_size), sides, cut_.halves.data(), 0, 2, weights.data()});
  Lanes log_odds;
  for (int lane = 0; lane < block_size; ++lane) {
    log_odds[lane] = weights[1][lane] - weights[0][lane];
  }
  return log_odds;
}

double Bisection::assign_side(Random& random, const Pass& pass, int member, float log_odds) {
  const int* labels = partition_.labels();
  const double odds = std::exp(bounded(log_odds));
  const bool second = pass.retrace ? labels[cut_.members[member]] == labels[cut_.seeds[1]]
                                   : random.uniform() * (1 + odds) < odds;
  cut_.sides[member] = static_cast<int>(second);
  return std::array<double, 2>{1, odds}[cut_.sides[member]] / (1 + odds);
}

double Bisection::allocate_sequentially(Random& random, const Pass& pass) {
  reset_halves();
  for (Cluster& half : cut_.halves) predictive_.refresh(half);
  LogProduct probability;
  Lanes log_odds{};
  for (int first = 0, next_refresh = 0; first < cut_.count; first += block_size) {
    const int last = std::min(first + block_size, cut_.count);
    for (int m = first; m < last; ++m) {
      std::swap(cut_.members[m], cut_.members[m + random.below(cut_.count - m)]);
      copy_to_block(m);
    }
    const bool singly = first < allocated_singly;
    for (int m = first; m < last; ++m) {
      if (singly || m == first) log_odds = block_log_odds(m, nullptr);
      probability.multiply(assign_side(random, pass, m, log_odds[m - first]));
      if (singly) {
        predictive_.update(cut_.halves[cut_.sides[m]], point(m), 1);
      } else {
        cut_.halves[cut_.sides[m]].moments.add(point(m));
      }
    }
    if (pass.retrace && probability.log() < pass.min_log_probability) break;
    if (!singly && (last >= next_refresh || last == cut_.count)) {
      for (Cluster& half : cut_.halves) predictive_.refresh(half);
      next_refresh = last + last / batch_divisor;
    }
  }
  return probability.log();
}

double Bisection::anneal(Random& random, const Pass& pass) {
  constexpr double called_off = std::numeric_limits<double>::quiet_NaN();
  for (int m = 0; m < cut_.count; ++m) copy_to_block(m);
  std::fill_n(base_.begin(), cut_.count, 0);
  assign_sides_at_base(random, {});
  for (int done = 1; done < launch_scans; ++done) scan(random, 1, false);
  if (items_per_move * scan(random, 1, false).moves > cut_.count) return called_off;
  for (int first = 0; first < cut_.count; first += block_size) {
    const Lanes log_odds = block_log_odds(first, &cut_.sides[first]);
    std::transform(log_odds.begin(), log_odds.end(), &base_[first], bounded);
  }

  // `posterior` is ln f, `base` is ln b and `weight` is ln W, with f relative to the first state's.
  const int steps = annealing_scans + 1;
  double posterior = 0;
  double base = assign_sides_at_base(random, pass);
  double weight = -base / steps;
  for (int step = 1; step < steps; ++step) {
    const float power =
        static_cast<float>(pass.retrace ? steps - step : step) / static_cast<float>(steps);
    const Change change = scan(random, power, pass.retrace);
    posterior += change.posterior;
    base += change.base;
    weight += (posterior - base) / steps;
  }
  // Merges are screened on the premise that this is a log probability.
  const double estimate = (pass.retrace ? 0 : posterior) - weight;
  return estimate <= 0 ? estimate : called_off;
}

double Bisection::assign_sides_at_base(Random& random, const Pass& pass) {
  LogProduct probability;
  reset_halves();
  for (int m = 0; m < cut_.count; ++m) {
    probability.multiply(assign_side(random, pass, m, base_[m]));
    cut_.halves[cut_.sides[m]].moments.add(point(m));
  }
  for (Cluster& half : cut_.halves) predictive_.refresh(half);
  return probability.log();
}

Bisection::Change Bisection::scan(Random& random, float power, bool backward) {
  layout_.runtime->check_interrupt();
  Change change;
  Lanes block{};
  for (int visited = 0, scored = -1; visited < cut_.count; ++visited) {
    const int m = backward ? cut_.count - 1 - visited : visited;
    const int first = m - m % block_size;
    if (scored != first) block = block_log_odds(m, &cut_.sides[first]);
    scored = first;
    const int from = cut_.sides[m];
    const float log_odds = block[m - first];
    assign_side(random, {}, m, power * log_odds + (1 - power) * base_[m]);
    const int sign = cut_.sides[m] - from;
    if (sign == 0) continue;
    predictive_.update(cut_.halves[cut_.sides[m]], point(m), 1);
    predictive_.update(cut_.halves[from], point(m), -1);
    change = {change.posterior + sign * static_cast<double>(log_odds),
              change.base + sign * static_cast<double>(base_[m]), change.moves + 1};
    scored = -1;
  }
  return change;
}

}  // namespace vstmix::mixture
