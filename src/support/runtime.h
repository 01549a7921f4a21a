// The threads and instruction set that one call from R may use, and its way to be interrupted.
#ifndef VSTMIX_SUPPORT_RUNTIME_H
#define VSTMIX_SUPPORT_RUNTIME_H

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <thread>

#include "support/dispatch.h"

namespace vstmix {

struct RuntimeOptions {
  int threads = 1;
  simd::InstructionSet instruction_set = simd::InstructionSet::baseline;
  // Runs only on the thread that made the Runtime. It throws to end the call.
  std::function<void()> poll;
};

class Runtime {
 public:
  using Task = std::function<void(std::size_t index, int worker)>;

  explicit Runtime(RuntimeOptions options);

  int threads() const { return options_.threads; }
  simd::InstructionSet instruction_set() const { return options_.instruction_set; }

  // Throws if the call must end. Long loops call it from any thread; it costs a clock reading.
  void check_interrupt();

  // Runs task(index, worker) for each index below count, with worker below threads(). Every thread
  // is joined before it returns or rethrows. Tasks must not call it again.
  void parallel_for(std::size_t count, const Task& task);

 private:
  RuntimeOptions options_;
  std::thread::id owner_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point last_poll_ = std::chrono::steady_clock::now();
  std::atomic<bool> cancelled_{false};
};

}  // namespace vstmix

#endif
