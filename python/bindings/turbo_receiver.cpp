// HARQ processes and subframes, for warpcomb.turbo.
#include "warpcomb/turbo_receiver.hpp"

#include <algorithm>

#include "turbo.hpp"

namespace warpcomb::python {
namespace {

using namespace turbo;

struct Process {
  /// Decoding lets go of the GIL, so another thread could come meanwhile.
  HarqProcess& idle() {
    if (is_in_use) throw Error("this HARQ process is being decoded by another thread");
    return own;
  }

  HarqProcess own;
  bool is_in_use = false;
};

/// Keeps the arrays of its receptions alive.
class Subframe {
 public:
  void add(Process& process, const Transmission& transmission, const In& received,
           std::optional<Reading> reading, float variance, const std::optional<In>& variances,
           const Out& payload, bool new_data, std::optional<std::uint32_t> c_init) {
    processes_.push_back(&process);
    arrays_.push_back({received, variances, payload});
    using Received = std::variant<SoftBits, Symbols>;
    receptions_.push_back({&process.own, transmission,
                           reading ? Received(soft_of(received, *reading))
                                   : Received(symbols_of(received, variance, variances)),
                           span_of<std::uint8_t>(payload), new_data, c_init});
  }

  /// For each: whether it passed, its iterations, whether each code block passed, and how many
  /// transmissions it has had.
  nb::list receive(Context& context, const DecoderOptions& options) {
    for (Process* process : processes_) process->idle();
    const auto release = [](Subframe* self) { self->set_in_use(false); };
    const std::unique_ptr<Subframe, decltype(release)> guard(this, release);
    set_in_use(true);
    without_gil([&] { with_remedy([&] { turbo::receive(context, receptions_, options); }); });
    nb::list results;
    for (const Process* process : processes_) {
      const HarqProcess& own = process->own;
      nb::list blocks;
      for (const Status status : own.code_blocks()) blocks.append(status.passed);
      results.append(nb::make_tuple(own.status().passed, own.status().iterations, nb::tuple(blocks),
                                    own.transmissions()));
    }
    return results;
  }

 private:
  void set_in_use(bool is_in_use) {
    for (Process* process : processes_) process->is_in_use = is_in_use;
  }

  std::vector<Process*> processes_;
  std::vector<std::tuple<In, std::optional<In>, Out>> arrays_;
  std::vector<Reception> receptions_;
};

}  // namespace

void bind_turbo_receiver(nb::module_& module) {
  nb::class_<Process>(module, "TurboProcess")
      .def(nb::init<>())
      .def("reset", [](Process& self) { self.idle().reset(); })
      .def("memory", [](Process& self) { return self.idle().memory(); });
  nb::class_<Subframe>(module, "TurboSubframe")
      .def(nb::init<>())
      .def("add", &Subframe::add, nb::keep_alive<1, 2>())
      .def("receive", &Subframe::receive);
}

}  // namespace warpcomb::python
