// What the bindings of turbo coding share.
#pragma once

#include "bindings.hpp"
#include "turbo/chain/unsigned_input.hpp"
#include "warpcomb/turbo_modem.hpp"

namespace warpcomb::python {

/// How the values of an array of soft bits are meant.
struct Reading {
  bool positive_is_one;
  bool hard;
  bool surely_soft;
};

turbo::SoftBits soft_of(const In& array, Reading reading);
/// `variances` has one for each symbol, or is empty.
turbo::Symbols symbols_of(const In& symbols, float variance, const std::optional<In>& variances);

/// If soft bits are refused for looking like plain ones, the error gains the keywords for that.
template <class Work>
void with_remedy(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    if (!std::string_view(error.what()).starts_with(turbo::kUnsignedInput)) throw;
    throw Error(std::string(error.what()) +
                "; hard=True reads plain bits, and surely_soft=True takes the values as they are");
  }
}

void read_decoder(const Keywords& keywords, turbo::DecoderOptions& options);

void bind_turbo_receiver(nb::module_& module);
void bind_turbo_simulation(nb::module_& module);

}  // namespace warpcomb::python
