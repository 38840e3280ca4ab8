// receive(): checks a subframe, chooses its device, and makes soft bits there of whatever arrived.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "turbo/modem/modem.hpp"
#include "turbo/receiver/arrivals.hpp"

namespace warpcomb::turbo {
namespace {

int device_of(const Reception& reception) {
  const auto* soft = std::get_if<SoftBits>(&reception.received);
  return common_device(
      {soft != nullptr ? soft->device : turbo::device_of(std::get<Symbols>(reception.received)),
       reception.payload.device});
}

bool continues(const Reception& reception) {
  return !reception.new_data && reception.process->state().is_open();
}

std::size_t value_bytes_of(const Codeword& codeword) {
  if (codeword.qm != 0) return codeword.size / codeword.qm * sizeof(Pair);
  return codeword.size * value_bytes({nullptr, 0, codeword.type});
}

/// Whether the decoder cannot take it as it is.
bool needs_modem(const Codeword& codeword) {
  return codeword.qm != 0 || codeword.type == SoftBits::Type::hard ||
         codeword.c_init != Codeword::kUnscrambled;
}

/// Keeps its lists for the next subframe.
class Intake {
 public:
  /// Checks all but what the engine's work will show. The call is on the memory of the arrays.
  void check(const Call& call, std::span<const Reception> receptions) {
    receptions_ = receptions;
    given_.clear();
    bytes = bits = 0;
    for_each([&](std::size_t i) {
      common_device({call.engine().device(), device_of(receptions[i])});
      add(receptions[i]);
    });
    check_processes();
    check_values(call);
  }

  void decode(Call& call, int memory, const DecoderOptions& options) {
    placed_ = given_;
    if (memory != call.engine().device()) upload(call.engine());
    run_modem(call);
    arrivals_.clear();
    for (std::size_t i = 0; i < placed_.size(); ++i) {
      const Codeword& own = placed_[i];
      SoftBits soft(own.values, own.size, own.type, call.engine().device());
      soft.positive_is_one = own.positive_is_one;
      if (needs_modem(own)) soft = Span(own.soft, own.size, soft.device);
      const Reception& r = receptions_[i];
      arrivals_.push_back({&r.process->state(), r.transmission, soft, r.payload.data, r.new_data});
    }
    decoder_.decode(call, arrivals_, options, memory == Bytes::kHost);
  }

  std::uint64_t bytes = 0;  ///< That were received.
  std::uint64_t bits = 0;   ///< In the payloads.

 private:
  /// Among several receptions, an error names its own.
  template <class Each>
  void for_each(const Each& each) const {
    for (std::size_t i = 0; i < receptions_.size(); ++i) {
      try {
        each(i);
      } catch (const Error& error) {
        if (receptions_.size() == 1 || error.kind() != Error::Kind::input) throw;
        throw Error(fmt::format("{} (in reception {})", error.what(), i));
      }
    }
  }

  void add(const Reception& reception) {
    if (reception.process == nullptr) throw Error("a reception needs a HARQ process");
    const Transmission& sent = reception.transmission;
    const std::uint32_t held = reception.process->state().payload_bits;
    if (continues(reception) && held != sent.block.payload_bits) {
      throw Error(fmt::format(
          "the HARQ process awaits a retransmission of {} bits, not {}: mark another transport "
          "block as new data",
          held, sent.block.payload_bits));
    }
    const auto* soft = std::get_if<SoftBits>(&reception.received);
    const Codeword codeword = soft != nullptr ? describe(*soft, reception.c_init)
                                              : describe(std::get<Symbols>(reception.received),
                                                         sent.qm, reception.c_init);
    check_size(soft != nullptr ? "the received soft bits" : "the bits of the received symbols",
               codeword.size, sent.coded_bits);
    check_size("the packed payload", reception.payload.size, packed_size(sent.block.payload_bits));
    given_.push_back(codeword);
    bytes += value_bytes_of(codeword);
    bits += sent.block.payload_bits;
  }

  void check_processes() const {
    bool is_shared = false;
    for (const Reception& reception : receptions_)
      is_shared |= std::exchange(reception.process->state().is_listed, true);
    for (const Reception& reception : receptions_) reception.process->state().is_listed = false;
    if (is_shared) throw Error("two receptions of one subframe have the same HARQ process");
  }

  /// Calls look(i) for each reception whose array, if it has one, lacks a Sight or may hold NaN.
  template <class ArrayOf, class Look>
  void look_at_doubtful(Engine& engine, std::uint32_t wanted, const ArrayOf& array_of,
                        const Look& look) {
    arrays_.clear();
    for (std::size_t i = 0; i < receptions_.size(); ++i) {
      if (const std::optional<SoftBits> array = array_of(i)) arrays_.push_back(*array);
    }
    sights_.resize(arrays_.size());
    engine.glance(arrays_, sights_);
    auto sight = sights_.begin();
    for_each([&](std::size_t i) {
      if (array_of(i) && (*sight++ & (wanted | kMayHoldNan)) != wanted) look(i);
    });
  }

  void check_values(const Call& call) {
    const auto soft_of = [this](std::size_t i) {
      const auto* soft = std::get_if<SoftBits>(&receptions_[i].received);
      return soft == nullptr ? std::nullopt : std::optional(*soft);
    };
    look_at_doubtful(call.engine(), kSeenPositive | kSeenNegative, soft_of, [&](std::size_t i) {
      const auto& soft = std::get<SoftBits>(receptions_[i].received);
      call.check_signs(soft, Arrangement::as_sent, [&](std::size_t) { return soft.size; });
      call.check_no_nan(soft);
    });
  }

  /// Arrays that follow one another in host memory travel in one copy.
  void upload(Engine& engine) {
    constexpr std::size_t kAlignment = 16;
    const std::size_t most = 2 * (bytes + placed_.size() * 2 * kAlignment);
    auto* to = engine.memory<std::byte>(Slot::received, most);
    std::span<const std::byte> run;
    const auto flush = [&] {
      engine.queue_send(run.data(), run.size(), to);
      to += round_up(run.size(), kAlignment);
    };
    const auto place = [&](const void* array, std::size_t size, std::size_t alignment) {
      const auto* from = static_cast<const std::byte*>(array);
      if (from != run.data() + run.size() || run.size() % alignment != 0) {
        flush();
        run = {from, std::size_t{0}};
      }
      run = {run.data(), run.size() + size};
      return to + run.size() - size;
    };
    for (Codeword& own : placed_)
      own.values = place(own.values, value_bytes_of(own), sizeof(double));
    for (Codeword& own : placed_) {
      if (own.variances == nullptr) continue;
      own.variances = reinterpret_cast<float*>(
          place(own.variances, own.size / own.qm * sizeof(float), sizeof(float)));
    }
    flush();
  }

  void run_modem(const Call& call) {
    std::size_t size = 0;
    for (const Codeword& own : placed_) size += needs_modem(own) ? own.size : 0;
    if (size == 0) return;
    Engine& engine = call.engine();
    auto* soft = engine.memory<float>(Slot::soft, size);
    for_modem_.clear();
    for (Codeword& own : placed_) {
      if (!needs_modem(own)) continue;
      own.soft = std::exchange(soft, soft + own.size);
      for_modem_.push_back(own);
    }
    engine.make_soft(for_modem_);
    const auto demapped = [&](std::size_t i) -> std::optional<SoftBits> {
      if (placed_[i].qm == 0) return std::nullopt;
      return Span(placed_[i].soft, placed_[i].size, engine.device());
    };
    look_at_doubtful(engine, 0, demapped, [&](std::size_t i) { check_demapped(call, placed_[i]); });
  }

  std::span<const Reception> receptions_;
  std::vector<Codeword> given_;
  std::vector<Codeword> placed_;  // The same, in the engine's memory.
  std::vector<Codeword> for_modem_;
  std::vector<SoftBits> arrays_;
  std::vector<std::uint32_t> sights_;
  std::vector<Arrival> arrivals_;
  Arrivals decoder_;
};

}  // namespace

void receive(Context& context, std::span<const Reception> receptions,
             const DecoderOptions& options) {
  const int memory = receptions.empty() ? Bytes::kHost : device_of(receptions[0]);
  Call call(context, {memory});
  auto& intake = context.state().scratch.get<Intake>();
  intake.check(call, receptions);
  if (memory != Bytes::kHost && !is_fast(options.method))
    throw Error("the receiver's scalar and reference methods need arrays in host memory");
  // A GPU that fails may have added to some buffers, and the CPU must not add the same again.
  const bool is_all_new = std::ranges::none_of(receptions, continues);
  const auto estimate = [&intake] {
    return estimate_decoding(intake.bytes, intake.bits, tuning::kReceiverIterations);
  };
  call.dispatch(context,
                {memory, runs_of(options.method), estimate, [is_all_new] { return is_all_new; }},
                [&](Call& chosen) { intake.decode(chosen, memory, options); });
  call.set_bytes(intake.bytes);
}

}  // namespace warpcomb::turbo
