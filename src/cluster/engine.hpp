// What the fit asks of a device.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cluster/steps.hpp"
#include "core/threads.hpp"

namespace warpcomb {
class Gpu;
}

namespace warpcomb::cluster {

/// In an engine's memory.
template <class U>
using Array = std::shared_ptr<U>;

/// Rows, with whatever memory had to be made for them.
template <class T>
struct Held : Rows<T> {
  const T* keep(const Array<T>& array) { return owned.emplace_back(array).get(); }

  std::vector<Array<T>> owned{};
};

template <class T>
class Engine {
 public:
  virtual ~Engine() = default;

  /// Bytes::kHost, or a CUDA ordinal.
  [[nodiscard]] virtual int holder() const = 0;
  [[nodiscard]] virtual std::string name() const = 0;
  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;
  virtual void send(const void* from, std::size_t bytes, void* to) = 0;
  virtual void receive(const void* from, std::size_t bytes, void* to) = 0;

  /// Returns a tally for each column.
  virtual std::vector<Tally> tally(std::uint64_t rows, std::uint64_t columns,
                                   const Step<T>& step) = 0;
  /// Writes pass.sum_count() sums, in the engine's memory.
  virtual void run(const Pass<T>& pass, double* sums) = 0;
  /// Repeats a Job::fit, and moves the `centres`, which are its targets.
  virtual Progress descend(const Pass<T>& pass, T* centres, Stop stop) = 0;

  template <class U>
  Array<U> make(std::size_t count) {
    return std::static_pointer_cast<U>(allocate(count * sizeof(U)));
  }

  /// Converts to U, if need be.
  template <class U, class From>
  Array<U> place(const std::vector<From>& values) {
    if constexpr (std::is_same_v<U, From>) {
      Array<U> array = make<U>(values.size());
      send(values.data(), values.size() * sizeof(U), array.get());
      return array;
    } else {
      return place<U>(std::vector<U>(values.begin(), values.end()));
    }
  }

  template <class U>
  std::vector<U> fetch(const U* from, std::size_t count) {
    std::vector<U> values(count);
    receive(from, count * sizeof(U), values.data());
    return values;
  }

  /// Those rows of `from`, in C order; and only those `columns`, unless that is empty.
  Array<T> gather(const Rows<T>& from, const std::vector<std::uint64_t>& rows,
                  const std::vector<std::uint64_t>& columns = {}) {
    const std::uint64_t width = columns.empty() ? from.columns : columns.size();
    Array<T> to = make<T>(rows.size() * width);
    tally(rows.size(), width,
          Gather<T>{from, place<std::uint64_t>(rows).get(),
                    columns.empty() ? nullptr : place<std::uint64_t>(columns).get(), width,
                    to.get()});
    return to;
  }

  /// The same, on the host.
  std::vector<double> pick(const Rows<T>& from, const std::vector<std::uint64_t>& rows,
                           const std::vector<std::uint64_t>& columns = {}) {
    const std::vector<T> values =
        fetch(gather(from, rows, columns).get(),
              rows.size() * (columns.empty() ? from.columns : columns.size()));
    return {values.begin(), values.end()};
  }
};

template <class T>
std::unique_ptr<Engine<T>> engine_on_cpu(Context::State& context,
                                         Method method = Method::automatic);

/// The GPU stays current for as long as this lives.
template <class T>
std::unique_ptr<Engine<T>> engine_on_gpu(Gpu& gpu, Threads& threads);

}  // namespace warpcomb::cluster
