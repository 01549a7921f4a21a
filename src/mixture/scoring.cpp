#include "mixture/scoring.h"

#include "support/pack_math.h"

namespace vstmix::mixture {
namespace {

using simd::dispatch;
using simd::Pack;

using BlockValues = std::array<double, static_cast<std::size_t>(max_dim + 1) * block_size>;
constexpr std::array<int, block_size> no_labels{-1, -1, -1, -1, -1, -1, -1, -1,
                                                -1, -1, -1, -1, -1, -1, -1, -1};

const int* labels_of(const ScoreRequest& request) {
  return request.labels == nullptr ? no_labels.data() : request.labels;
}

template <int Bytes>
VSTMIX_KERNEL inline void store_narrowed(const Pack<double, Bytes>& x, float* to) {
  using Half = Pack<float, Bytes / 2>;
  const Pack<double, Bytes> bounded = min(x, Pack<double, Bytes>(max_distance));
  Half(__builtin_convertvector(bounded.v, typename Half::Vector)).store(to);
}

// Calls use(row, left, right) with each row of U x from `first` on, for two packs of a block x.
// Two rows at a time stay in registers, which halves the loads.
template <class P, class Use>
VSTMIX_KERNEL inline void multiply_pair(const Matrix& u, int first, const double* x,
                                        const Use& use) {
  const int dim = u.layout().dim;
  for (int a = first; a < dim; a += 2) {
    const double* upper = u.row(a);
    const double* lower = u.row(a + 1);
    const double* column = x;
    std::array<P, 4> tile{P(0.0), P(0.0), P(0.0), P(0.0)};
    for (int b = 0; b < std::min(a + 2, dim); ++b, column += block_size) {
      const P left = P::load(column);
      const P right = P::load(column + P::lanes);
      tile[0] += left * upper[b];
      tile[1] += right * upper[b];
      tile[2] += left * lower[b];
      tile[3] += right * lower[b];
    }
    use(a, tile[0], tile[1]);
    use(a + 1, tile[2], tile[3]);
  }
}

// The squared length of the first rows of U (x - centre), for two packs of a block x. Unrolling
// lets the residuals stay in registers whatever the dimension.
template <int Rows, class P>
VSTMIX_KERNEL inline void add_leading_rows(int dim, const double* x, const Cluster& cluster,
                                           P& left_sum, P& right_sum) {
  const double* centre = cluster.centre.data();
  const double* row = cluster.whitener.row(0);
  const std::size_t step = cluster.whitener.layout().stride();
  P left[Rows];   // NOLINT(modernize-avoid-c-arrays)
  P right[Rows];  // NOLINT(modernize-avoid-c-arrays)
#pragma GCC unroll 16
  for (int a = 0; a < Rows; ++a) {
    if (a == dim) break;
    left[a] = P::load(x + a * block_size) - centre[a];
    right[a] = P::load(x + a * block_size + P::lanes) - centre[a];
    P left_row = left[0] * row[0];
    P right_row = right[0] * row[0];
#pragma GCC unroll 16
    for (int b = 1; b <= a; ++b) {
      left_row += left[b] * row[b];
      right_row += right[b] * row[b];
    }
    left_sum += left_row * left_row;
    right_sum += right_row * right_row;
    row += step;
  }
}

template <class P>
VSTMIX_KERNEL inline void full_distances(int dim, const double* block, const Cluster& cluster,
                                         Lanes& out) {
  // Two packs of each of this many rows fill the registers of AVX-512.
  constexpr int leading_rows = 16;
  alignas(simd::widest_bytes) BlockValues residuals;
  for (int a = 0; dim > leading_rows && a < dim; ++a) {
    for (int at = a * block_size; at < (a + 1) * block_size; at += P::lanes) {
      (P::load(block + at) - cluster.centre[a]).store(&residuals[at]);
    }
  }
  for (int lane = 0; lane < block_size; lane += 2 * P::lanes) {
    P left_sum(0.0);
    P right_sum(0.0);
    add_leading_rows<leading_rows>(dim, block + lane, cluster, left_sum, right_sum);
    multiply_pair<P>(cluster.whitener, leading_rows, &residuals[lane],
                     [&](int, const P& left, const P& right) VSTMIX_KERNEL {
                       left_sum += left * left;
                       right_sum += right * right;
                     });
    store_narrowed(left_sum, &out[lane]);
    store_narrowed(right_sum, &out[lane + P::lanes]);
  }
}

// ln(1 + x). Large clusters multiply it by their size, so the digits lost in 1 + x are restored.
template <class P>
VSTMIX_KERNEL inline P log_one_plus(const P& x) {
  // Below the first, 1 + x is rounding error. The second keeps it finite.
  constexpr float min_sum = 1e-7F;
  constexpr float max_sum = 1e37F;
  // The correction takes the logarithm's slope as one, which holds only for small x.
  constexpr float small_square = 0.01F;
  const P sum = min(P(max_sum), max(P(min_sum), x + 1.0F));
  return simd::log(sum) + if_less(x * x, P(small_square), x - (sum - 1.0F), P(0.0F));
}

// s - t is far above this, except for an item alone in its cluster, whose weight there is unused.
constexpr float min_variance_left = 1e-6F;

// The gains of a pack of items under cluster k.
template <int Bytes>
VSTMIX_KERNEL inline Pack<float, Bytes> gains(const ScoreRequest& request, int k, int lane) {
  using P = Pack<float, Bytes>;
  using Labels = Pack<int, Bytes>;
  const P s = P::load(request.block.variances + lane);
  const P t(static_cast<float>(request.clusters[k].centre_variance));
  return P(1.0F) / if_equal(Labels::load(labels_of(request) + lane), Labels(k),
                            min(t - s, P(-min_variance_left)), s + t);
}

// Cluster k's first row, which holds its distances until they become log weights.
inline Lanes& get_row(const ScoreRequest& request, int k) {
  return request.log_weights[k * request.level_count];
}

template <class P, class Link>
VSTMIX_KERNEL inline void apply_level_terms(const ScoreRequest& request, const Link& link) {
  for (int k = request.first; k < request.last; ++k) {
    const auto exponent = static_cast<float>(request.clusters[k].join.exponent);
    const LevelTerms* terms = request.level_terms + k * request.level_count;
    Lanes* rows = &get_row(request, k);
    for (int lane = 0; lane < block_size; lane += P::lanes) {
      const P distance = P::load(&rows[0][lane]);
      for (int level = 0; level < request.level_count; ++level) {
        (P(terms[level].peak) - link(distance, P(terms[level].gain)) * exponent)
            .store(&rows[level][lane]);
      }
    }
  }
}

// Turns the distances in request.log_weights into log weights.
template <int Bytes, class Link>
VSTMIX_KERNEL inline void apply_terms(int dim, const ScoreRequest& request, const Link& link) {
  using P = Pack<float, Bytes>;
  using Labels = Pack<int, Bytes>;
  if (request.level_terms != nullptr) return apply_level_terms<P>(request, link);
  for (int lane = 0; lane < block_size; lane += P::lanes) {
    const Labels labels = Labels::load(labels_of(request) + lane);
    const P s = P::load(request.block.variances + lane);
    for (int k = request.first; k < request.last; ++k) {
      const Cluster& cluster = request.clusters[k];
      const auto term = [&](double Terms::*field) VSTMIX_KERNEL {
        return if_equal(labels, Labels(k), P(static_cast<float>(cluster.stay.*field)),
                        P(static_cast<float>(cluster.join.*field)));
      };
      float* entry = &request.log_weights[k][lane];
      const P gain = gains<Bytes>(request, k, lane);
      const P variance = if_equal(labels, Labels(k), -gain * s * s,
                                  s + static_cast<float>(cluster.centre_variance));
      const P peak = term(&Terms::offset) - simd::log(variance) * (0.5F * static_cast<float>(dim));
      (peak - term(&Terms::exponent) * link(P::load(entry), gain)).store(entry);
    }
  }
}

// The sum over coordinates of ln(1 + gain * get_square(a)), with one logarithm for a run of them.
template <class P, class GetSquare>
VSTMIX_KERNEL inline P diagonal_log_terms(int dim, const P& gain, const GetSquare& get_square) {
  // A run of the smallest factors does not underflow. Any of them makes a weight negligible.
  constexpr int run = 32;
  constexpr double min_factor = 1e-9;
  constexpr double max_product = 1e300;
  const auto compute_factor = [&](int a) VSTMIX_KERNEL {
    return max(P(min_factor), gain * get_square(a) + 1.0);
  };
  P total(0.0);
  for (int start = 0; start < dim; start += run) {
    const int end = std::min(start + run, dim);
    // Two products hide the latency of the multiplications.
    P even(1.0);
    P odd = (end - start) % 2 == 1 ? compute_factor(end - 1) : P(1.0);
    for (int a = start; a + 1 < end; a += 2) {
      even *= compute_factor(a);
      odd *= compute_factor(a + 1);
    }
    total += simd::log(min(P(max_product), even * odd));
  }
  return total;
}

// The squared, whitened residuals of a pack of items in one coordinate.
template <class P>
VSTMIX_KERNEL inline P compute_square(const double* x, const Cluster& cluster, int a) {
  const P residual = (P::load(x + a * block_size) - cluster.centre[a]) * cluster.whitener.row(0)[a];
  return residual * residual;
}

// A product of univariate densities has no single distance, so the levels share the squares.
template <class P>
VSTMIX_KERNEL inline void score_diagonal_levels(int dim, const ScoreRequest& request) {
  alignas(simd::widest_bytes) std::array<double, static_cast<std::size_t>(max_dim) * P::lanes>
      squares;
  for (int k = request.first; k < request.last; ++k) {
    const Cluster& cluster = request.clusters[k];
    for (int lane = 0; lane < block_size; lane += P::lanes) {
      for (int a = 0; a < dim; ++a)
        compute_square<P>(request.block.positions + lane, cluster, a).store(&squares[a * P::lanes]);
      for (int row = k * request.level_count; row < (k + 1) * request.level_count; ++row) {
        const LevelTerms& terms = request.level_terms[row];
        const P sum = diagonal_log_terms(dim, P(double{terms.gain}), [&](int a) VSTMIX_KERNEL {
          return P::load(&squares[a * P::lanes]);
        });
        store_narrowed(P(double{terms.peak}) - sum * cluster.join.exponent,
                       &request.log_weights[row][lane]);
      }
    }
  }
}

}  // namespace

void score_full(const Layout& layout, const ScoreRequest& request) {
  layout.check_interrupt();
  dispatch(layout.instruction_set, [&](auto width) VSTMIX_KERNEL {
    for (int k = request.first; k < request.last; ++k) {
      full_distances<Pack<double, width.bytes>>(layout.dim, request.block.positions,
                                                request.clusters[k], get_row(request, k));
    }
    apply_terms<width.bytes>(layout.dim, request,
                             [](const auto& distance, const auto& gain)
                                 VSTMIX_KERNEL { return log_one_plus(gain * distance); });
  });
}

void score_diagonal(const Layout& layout, const ScoreRequest& request) {
  dispatch(layout.instruction_set, [&](auto width) VSTMIX_KERNEL {
    using P = Pack<double, width.bytes>;
    if (request.level_terms != nullptr) return score_diagonal_levels<P>(layout.dim, request);
    for (int k = request.first; k < request.last; ++k) {
      const Cluster& cluster = request.clusters[k];
      Lanes narrow;
      for (int lane = 0; lane < block_size; lane += 2 * P::lanes) {
        gains<width.bytes>(request, k, lane).store(&narrow[lane]);
      }
      std::array<double, block_size> wide;
      std::copy(narrow.begin(), narrow.end(), wide.begin());
      for (int lane = 0; lane < block_size; lane += P::lanes) {
        const P gain = P::load(&wide[lane]);
        const auto get_square = [&](int a) VSTMIX_KERNEL {
          return compute_square<P>(request.block.positions + lane, cluster, a);
        };
        store_narrowed(diagonal_log_terms(layout.dim, gain, get_square),
                       &request.log_weights[k][lane]);
      }
    }
    apply_terms<width.bytes>(layout.dim, request,
                             [](const auto& sum, const auto&) VSTMIX_KERNEL { return sum; });
  });
}

void score_shared(const Matrix& root, const ScoreRequest& request) {
  const int dim = root.layout().dim;
  dispatch(root.layout().instruction_set, [&](auto width) VSTMIX_KERNEL {
    using P = Pack<double, width.bytes>;
    alignas(simd::widest_bytes) BlockValues white;
    for (int lane = 0; lane < block_size; lane += 2 * P::lanes) {
      multiply_pair<P>(root, 0, request.block.positions + lane,
                       [&](int a, const P& left, const P& right) VSTMIX_KERNEL {
                         left.store(&white[a * block_size + lane]);
                         right.store(&white[a * block_size + lane + P::lanes]);
                       });
    }
    for (int k = request.first; k < request.last; ++k) {
      const double* centre = request.clusters[k].white_centre.data();
      for (int lane = 0; lane < block_size; lane += P::lanes) {
        P distance(0.0);
        for (int a = 0; a < dim; ++a) {
          const P residual = P::load(&white[a * block_size + lane]) - centre[a];
          distance += residual * residual;
        }
        store_narrowed(distance, &get_row(request, k)[lane]);
      }
    }
    apply_terms<width.bytes>(dim, request,
                             [](const auto& distance, const auto& gain)
                                 VSTMIX_KERNEL { return gain * distance; });
  });
}

void raise_to_maximum(simd::InstructionSet instruction_set, const Lanes* rows, int count,
                      Lanes& top) {
  dispatch(instruction_set, [&](auto width) VSTMIX_KERNEL {
    using P = Pack<float, width.bytes>;
    for (int lane = 0; lane < block_size; lane += P::lanes) {
      P largest = P::load(&top[lane]);
      for (int k = 0; k < count; ++k) largest = max(P::load(&rows[k][lane]), largest);
      largest.store(&top[lane]);
    }
  });
}

void exponentiate(simd::InstructionSet instruction_set, Lanes* rows, int count, const Lanes& top) {
  dispatch(instruction_set, [&](auto width) VSTMIX_KERNEL {
    using P = Pack<float, width.bytes>;
    for (int lane = 0; lane < block_size; lane += P::lanes) {
      const P shift = P::load(&top[lane]);
      for (int k = 0; k < count; ++k) {
        simd::exp(P::load(&rows[k][lane]) - shift).store(&rows[k][lane]);
      }
    }
  });
}

void sum_rows(simd::InstructionSet instruction_set, const Lanes* rows, int count, Lanes& total) {
  dispatch(instruction_set, [&](auto width) VSTMIX_KERNEL {
    using P = Pack<float, width.bytes>;
    for (int lane = 0; lane < block_size; lane += P::lanes) {
      P sum(0.0F);
      for (int k = 0; k < count; ++k) sum += P::load(&rows[k][lane]);
      sum.store(&total[lane]);
    }
  });
}

void normalize_levels(simd::InstructionSet instruction_set, Lanes* rows, int count,
                      int level_count) {
  Lanes top = rows[0];
  raise_to_maximum(instruction_set, rows, count * level_count, top);
  dispatch(instruction_set, [&](auto width) VSTMIX_KERNEL {
    using P = Pack<float, width.bytes>;
    for (int lane = 0; lane < block_size; lane += P::lanes) {
      const P shift = P::load(&top[lane]);
      P total(0.0F);
      for (int k = 0; k < count; ++k) {
        P weight(0.0F);
        for (int row = k * level_count; row < (k + 1) * level_count; ++row) {
          weight += simd::exp(P::load(&rows[row][lane]) - shift);
        }
        weight.store(&rows[k][lane]);
        total += weight;
      }
      for (int k = 0; k < count; ++k) (P::load(&rows[k][lane]) / total).store(&rows[k][lane]);
    }
  });
}

}  // namespace vstmix::mixture
