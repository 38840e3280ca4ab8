// What passes between a fit and the shards that hold its rows.
#pragma once

#include <vector>

#include "cluster/common/functors.hpp"

namespace warpcomb::cluster {

enum class Task : std::uint32_t { find_unusable, add_moments, draw_rows, gather, pass };

/// Every request begins with this.
struct Request {
  Task task;
  bool is_of_weights;  ///< Its rows are the weights, as one column.
  double weight_scale;
};

struct DrawRequest {
  std::uint64_t size;
  std::uint64_t seed;
  std::uint64_t first;
  std::uint64_t all;
};

template <class T>
struct PassRequest {
  Job job;
  Kernel kernel;
  T gamma;
  Fuzzifier<T> fuzzifier;
  T negligible;
  std::uint64_t targets;
};

/// Messages hold plain values as they lie in memory, so both ends must be one build.
template <class U>
void put(Message& message, const U* values, std::size_t count = 1) {
  message.append(reinterpret_cast<const char*>(values), count * sizeof(U));
}

class MessageReader {
 public:
  explicit MessageReader(std::string_view message) : unread_(message) {}

  template <class U>
  std::vector<U> take(std::size_t count) {
    if (count > unread_.size() / sizeof(U))
      throw Error("a shard's message is cut short: do both ends have the same rows and version?");
    std::vector<U> values(count);
    unread_.remove_prefix(unread_.copy(reinterpret_cast<char*>(values.data()), count * sizeof(U)));
    return values;
  }

  template <class U>
  U take() {
    return take<U>(1)[0];
  }

  template <class U>
  std::vector<U> take_rest() {
    return take<U>(unread_.size() / sizeof(U));
  }

 private:
  std::string_view unread_;
};

}  // namespace warpcomb::cluster
