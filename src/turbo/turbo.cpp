#include "turbo/turbo.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace warpcomb::turbo {
namespace {

/// The blocks of a request that have yet to pass.
struct OpenBlocks {
  std::vector<Block> blocks;
  std::vector<std::uint64_t> starts;
  std::vector<Status> status;
  std::vector<Extent> results;  // From their bits, laid end to end, to the request's.
};

Engine& engine_for(Context::State& context, int device) {
  return device == Bytes::kHost ? cpu_engine(context) : cuda_engine(context, device);
}

std::vector<std::byte> fetch_values(Engine& engine, const SoftBits& soft) {
  return engine.fetch(static_cast<const std::byte*>(soft.data), soft.size * value_bytes(soft));
}

void refuse(std::optional<std::string_view> likeness) {
  if (likeness) throw Error(fmt::format("{}{}", kUnsignedInput, *likeness));
}

}  // namespace

SoftBits SoftBits::part(std::size_t first, std::size_t count) const {
  SoftBits some = *this;
  some.data = static_cast<const std::byte*>(data) + first * value_bytes(*this);
  some.size = count;
  return some;
}

Call::Call(Context& context, std::initializer_list<int> devices)
    : context_(context.state()), engine_(&engine_for(context_, common_device(devices))) {
  run_.set_engine(engine_->name());
}

void Call::check_bits(Span<const std::uint8_t> bits) const {
  const std::size_t index = engine_->find_non_bit(bits.data, bits.size);
  if (index == bits.size) return;
  std::uint8_t value = 0;
  engine_->receive(bits.data + index, 1, &value);
  throw Error(fmt::format("bit {} is {}: a bit is a byte that is 0 or 1", index, value));
}

void Call::check_no_nan(const SoftBits& soft) const {
  if (soft.type == SoftBits::Type::int8 || soft.type == SoftBits::Type::int16) return;
  const std::size_t index = engine_->find_nan(soft);
  if (index != soft.size) throw Error(fmt::format("soft bit {} is NaN", index));
}

/// Whether the values have one sign, and are not all the same. The first few nearly always tell.
bool Call::may_be_unsigned(const SoftBits& soft) const {
  if (soft.size == 0) return false;
  const auto [low, high] = with_values(soft, [&]<class T>(const T* values) {
    std::array<T, 64> fetched;
    const auto first = std::span(fetched).first(std::min(fetched.size(), soft.size));
    engine_->receive(values, first.size_bytes(), first.data());
    refuse(diagnose_start({reinterpret_cast<const char*>(first.data()), first.size_bytes()}));
    return std::pair<double, double>(std::ranges::min(first), std::ranges::max(first));
  });
  const auto are_within = [&](double least, double most) {
    return least <= low && high <= most && engine_->find_outside(soft, least, most) == soft.size;
  };
  return (are_within(0, INFINITY) || are_within(-INFINITY, 0)) && !are_within(low, low);
}

SoftBits Call::admit(const SoftBits& soft, Arrangement arrangement, const Lengths& length) const {
  check_signs(soft, arrangement, length);
  if (soft.type != SoftBits::Type::hard) return soft;
  auto* softened = engine_->memory<std::int8_t>(Slot::received, soft.size);
  engine_->soften(static_cast<const std::uint8_t*>(soft.data), soft.size, softened);
  return Span(softened, soft.size, soft.device);
}

void Call::check_signs(const SoftBits& soft, Arrangement arrangement, const Lengths& length) const {
  if (soft.type == SoftBits::Type::hard) {
    if (soft.positive_is_one) throw Error("hard decisions have no sign that could be reversed");
    return check_bits({static_cast<const std::uint8_t*>(soft.data), soft.size, soft.device});
  }
  if (soft.surely_soft || !may_be_unsigned(soft)) return;
  check_no_nan(soft);
  std::vector<std::byte> fetched;
  SoftBits on_host = soft;
  if (soft.device != Bytes::kHost) {
    fetched = fetch_values(*engine_, soft);
    on_host.data = fetched.data();
  }
  for (std::size_t i = 0, first = 0; first < soft.size; first += length(i++)) {
    refuse(diagnose_unsigned(on_host, first, length(i), arrangement));
  }
}

void Call::decode(const Request& request) {
  if (request.out.keep_passed && std::ranges::any_of(request.out.status, &Status::passed))
    return decode_those_not_passed(request);
  decode_all(request);
}

void Call::decode_those_not_passed(const Request& request) {
  const Decoded& out = request.out;
  auto& open = context_.scratch.get<OpenBlocks>();
  open.blocks.clear();
  open.starts.clear();
  open.results.clear();
  std::uint64_t size = 0;
  for (std::uint64_t i = 0, bits = 0; i < request.count; bits += request.block(i++).k) {
    if (out.status[i].passed) continue;
    open.blocks.push_back(request.block(i));
    open.starts.push_back(request.start(i, bits));
    open.results.push_back({size, request.block(i).k, bits});
    size += request.block(i).k;
  }
  open.status.resize(open.blocks.size());
  const auto memory = [&]<class T>(Slot slot, Span<T> wanted) {
    const std::size_t count = wanted.size == 0 ? 0 : size;
    return Span(engine_->memory<T>(slot, count), count, engine_->device());
  };
  const Decoded own{memory(Slot::decided, out.bits), open.status, memory(Slot::soft, out.soft)};
  decode_all({request.soft, request.storage, open.blocks, open.blocks.size(), own, request.options,
              request.schedule, open.starts});

  for (auto next = open.status.begin(); Status& status : out.status) {
    if (!status.passed) status = *next++;
  }
  engine_->copy_extents(own.bits.data, open.results, out.bits.data);
  if (out.soft.size == 0) return;
  for (Extent& e : open.results)
    e = {e.from * sizeof(float), e.size * sizeof(float), e.to * sizeof(float)};
  engine_->copy_extents(reinterpret_cast<const std::uint8_t*>(own.soft.data), open.results,
                        reinterpret_cast<std::uint8_t*>(out.soft.data));
}

void Call::decode_all(const Request& request) {
  if (request.count == 0) return;
  const auto estimate = [&request] {
    return estimate_decoding(request.soft.size * value_bytes(request.soft), request.out.bits.size,
                             request.schedule.iterations);
  };
  const Method method = request.options.method;
  const Job job{engine_->device(), runs_of(method), estimate};
  const bool is_clean = run_.dispatch(job, [&](int device) {
    Engine& decoder = engine_for(context_, device);
    name_run(decoder, method);
    return device == Bytes::kHost && job.device != device ? decode_host_copy(request)
                                                          : decoder.decode(request);
  });
  if (!is_clean) check_no_nan(request.soft);
}

/// For the methods that only the CPU has, on data in a GPU's memory.
bool Call::decode_host_copy(Request request) const {
  const Decoded out = request.out;
  const std::vector<std::byte> values = fetch_values(*engine_, request.soft);
  std::vector<std::uint8_t> bits(out.bits.size);
  std::vector<float> soft(out.soft.size);
  request.soft.data = values.data();
  request.soft.device = Bytes::kHost;
  request.out.bits = bits;
  request.out.soft = soft;
  const bool is_clean = cpu_engine(context_).decode(request);
  engine_->send(bits.data(), bits.size(), out.bits.data);
  engine_->send(soft.data(), soft.size() * sizeof(float), out.soft.data);
  return is_clean;
}

void Call::name_run(const Engine& decoder, Method method) {
  run_.set_engine(is_fast(method)            ? decoder.name()
                  : method == Method::scalar ? "scalar"
                                             : "reference");
}

void Call::finish(std::uint64_t bytes) {
  engine_->finish();
  run_.set_bytes(bytes);
}

Estimate estimate_decoding(std::uint64_t bytes, std::uint64_t bits, double iterations) {
  using namespace tuning;
  const double work = static_cast<double>(bits) * iterations;
  return {static_cast<double>(bytes), work * kCpuSeconds,
          work * kGpuSeconds + iterations * kGpuIterationSeconds};
}

void check_qm(std::uint32_t qm) {
  if (qm == 0 || qm > 10 || (qm != 1 && qm % 2 != 0))
    throw Error(fmt::format("Qm must be 1, 2, 4, 6, 8 or 10 bits in a symbol, not {}", qm));
}

std::size_t count_units(std::string_view what, std::size_t size, std::string_view units,
                        std::size_t each) {
  if (size % each == 0) return size / each;
  throw Error(
      fmt::format("{} must be whole {} of {} values, but there are {}", what, units, each, size));
}

}  // namespace warpcomb::turbo
