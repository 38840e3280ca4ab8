#include "turbo/receiver/process.hpp"

#include <algorithm>

namespace warpcomb::turbo {
namespace {

constexpr std::size_t kAlignment = 64;

/// With room for the CRC and for any filler.
std::size_t message_room(std::uint32_t payload_bits) {
  constexpr std::size_t kCrcAndFiller = 24 + 64;
  return round_up(packed_size(payload_bits + kCrcAndFiller), kAlignment);
}

std::shared_ptr<void> allocate_lasting(Engine& engine, std::size_t bytes) {
  const auto restore = [](Engine* changed) { changed->is_lasting = false; };
  const std::unique_ptr<Engine, decltype(restore)> guard(&engine, restore);
  engine.is_lasting = true;
  return engine.allocate(bytes);
}

}  // namespace

std::size_t HarqProcess::State::size_for(std::uint32_t payload_bits, bool keeps_soft_bits) {
  const std::size_t values = keeps_soft_bits ? Segmentation(payload_bits).frames_size() : 0;
  return message_room(payload_bits) + round_up(values * sizeof(Bfloat16), kAlignment);
}

bool HarqProcess::State::is_open() const {
  return transmissions != 0 && !std::ranges::all_of(code_blocks, &Status::passed);
}

void HarqProcess::State::reset() {
  transmissions = 0;
  status = {};
  code_blocks.clear();
}

Bfloat16* HarqProcess::State::frames() const {
  return keeps_soft_bits ? reinterpret_cast<Bfloat16*>(message() + message_room(payload_bits))
                         : nullptr;
}

void HarqProcess::State::prepare(const Call& call, std::uint32_t bits) {
  Engine& engine = call.engine();
  const std::size_t size = size_for(bits, keeps_soft_bits);
  if (size > capacity || device != engine.device()) {
    std::shared_ptr<void> larger = allocate_lasting(engine, size);
    if (is_open()) {
      // The caller's context may be barred from the GPU that holds the soft bits.
      Context mover;
      const CallScope scope(mover.state());
      (device == Bytes::kHost ? call.context() : mover.state())
          .transfer(device == Bytes::kHost ? engine.device() : device, memory.get(), size,
                    larger.get());
    }
    memory = std::move(larger);
    capacity = size;
    device = engine.device();
  }
  if (is_open()) return;
  reset();
  payload_bits = bits;
  code_blocks.resize(Segmentation(bits).blocks);
}

HarqProcess::HarqProcess() : state_(std::make_unique<State>()) {}
HarqProcess::~HarqProcess() = default;
HarqProcess::HarqProcess(HarqProcess&&) noexcept = default;
HarqProcess& HarqProcess::operator=(HarqProcess&&) noexcept = default;

HarqProcess::State& HarqProcess::state() const {
  if (!state_) throw Error("this HARQ process has been moved");
  return *state_;
}

void HarqProcess::reset() { state().reset(); }
Status HarqProcess::status() const { return state().status; }
std::span<const Status> HarqProcess::code_blocks() const { return state().code_blocks; }
std::uint32_t HarqProcess::transmissions() const { return state().transmissions; }
std::size_t HarqProcess::memory() const { return state().capacity; }

}  // namespace warpcomb::turbo
