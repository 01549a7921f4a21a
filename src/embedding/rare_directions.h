// A class of a few items among very many adds too little variance to make a principal component,
// however far it lies from the rest. Its items have large residuals, though, and unlike those of
// noisy items, they point the same way.
#ifndef VSTMIX_EMBEDDING_RARE_DIRECTIONS_H
#define VSTMIX_EMBEDDING_RARE_DIRECTIONS_H

#include "embedding/signal_rank.h"

namespace vstmix::embedding {

// Finds the signal components among the normalized residuals of outlying items, and inserts them
// after those of `signal`. The later components are made orthogonal to them.
void add_rare_directions(const matrix::LinearOperator& x, SignalPca& signal, Runtime& runtime);

}  // namespace vstmix::embedding

#endif
