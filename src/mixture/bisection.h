// Cuts a set of items in two at random, and gives the q of that cut for split_merge.h's ratio.
//
// Sequential allocation (Dahl and Newcomb 2022) adds the items in random order to halves that grow
// from the seeds. Its q is the product of the probabilities of their sides.
//
// Where large halves overlap, that misses their posterior by tens of log units, so it neither
// splits nor merges them. Some cuts are therefore annealed. Let f(z) be the product of the
// posterior factors of the halves of a cut z, with any sampled means integrated out under a flat
// prior.
//
// 1. Gibbs scans from a uniformly random cut reach a launch state (Jain and Neal 2004). The items'
//    odds there define a base distribution b(z), in which they are independent. Nothing here
//    depends on whether the items are now split, so it cancels from the ratio.
// 2. z_0 is drawn from b. For t = 1 to T - 1, a scan that leaves f^(t/T) b^(1 - t/T) invariant
//    leads from z_(t-1) to z_t. The last of these is the cut z. A merge starts from the present z,
//    and runs the same scans backward.
// 3. The path has the weight W = product over t = 0 to T - 1 of (f(z_t) / b(z_t))^(1/T), which is
//    Neal's (2001) unbiased estimate of the sum of f over all cuts.
//
// Each backward scan is the reversal of the forward one, so the probability of the path forward
// over that of the path backward from z is f(z) / W. This replaces q. Where means are
// integrated out, a split of C is thus accepted with probability min(1, W / F(C)), for C's
// factor F, and a merge with the inverse ratio. A path with q above one is rejected both ways.
#ifndef VSTMIX_MIXTURE_BISECTION_H
#define VSTMIX_MIXTURE_BISECTION_H

#include <limits>

#include "mixture/model.h"

namespace vstmix::mixture {

// Two items that stay on opposite sides.
using Seeds = std::array<int, 2>;

// A pass either draws a cut, or retraces the one that the partition has now. It returns the log
// probability of that cut, or may give up once this is known to be below `min_log_probability`.
struct Pass {
  bool retrace = false;
  double min_log_probability = -std::numeric_limits<double>::infinity();
};

struct Cut {
  // ln q, or NaN if the proposal is called off. The rest holds only if the cut was drawn.
  double log_probability = 0;
  Seeds seeds{};
  std::array<Cluster, 2> halves;  // under Model::trial_predictive()
  int count = 0;                  // of the members
  std::vector<int> members;       // the items, without the seeds
  std::vector<int> sides;         // each member's half

  Cut(const Layout& layout, const Items& items);
  // Gives the second half's items this label.
  void label_second(int* labels, int label) const;
};

class Bisection {
 public:
  Bisection(const Problem& problem, Model& model, const Partition& partition);

  // Cuts the items of the seeds' clusters. How it does so, and whether it calls the proposal off,
  // is the same for a split and for the merge that undoes it. The next call overwrites the result.
  Cut& cut(Random& random, const Seeds& seeds, const Pass& pass);

 private:
  // What a scan changed.
  struct Change {
    double posterior = 0;  // in ln f
    double base = 0;       // in ln b
    int moves = 0;
  };

  void gather(const Seeds& seeds);
  void reset_halves();
  // Both return ln q.
  double allocate_sequentially(Random& random, const Pass& pass);
  double anneal(Random& random, const Pass& pass);
  // Assigns every member to a side by its base odds, and returns the log probability of that.
  double assign_sides_at_base(Random& random, const Pass& pass);
  // A Gibbs scan between the halves, on f^power * b^(1 - power).
  Change scan(Random& random, float power, bool backward);
  void copy_to_block(int member);
  // The log odds of the second half, for the block that holds this member.
  Lanes block_log_odds(int member, const int* sides) const;
  // Sets a member's side, given the log odds of the second, and returns its probability.
  double assign_side(Random& random, const Pass& pass, int member, float log_odds);
  Item point(int member) const { return partition_.items()[cut_.members[member]]; }

  Layout layout_;
  bool always_anneal_;
  Predictive& predictive_;
  const Partition& partition_;
  Cut cut_;
  std::vector<float> base_;  // each member's log odds of the second half under b
  Blocks blocks_;
};

}  // namespace vstmix::mixture

#endif
