// The C interface's calls on packed bits: subframes, and single code blocks.
#include <algorithm>
#include <utility>

#include "turbo/c/handle.hpp"

using warpcomb::Error;
namespace lte = warpcomb::turbo;
using lte::from_c, lte::guarded, lte::to_c, lte::with_handle;

struct warpcomb_turbo_process {
  lte::HarqProcess own;
};

namespace {

template <class T>
std::span<T> on_host(T* data, std::size_t size) {
  if (data == nullptr && size != 0) throw Error("an array is NULL");
  return {data, size};
}

std::variant<lte::SoftBits, lte::Symbols> received_in(const warpcomb_turbo& t,
                                                      const warpcomb_turbo_reception& r) {
  const std::uint32_t bits = r.transmission.coded_bits;
  if (r.type != WARPCOMB_SYMBOLS) return t.soft(r.received, bits, r.type);
  const std::size_t count = bits / std::max(r.transmission.qm, 1U);
  return lte::Symbols{t.array(static_cast<const std::complex<float>*>(r.received), count),
                      r.noise_variance == 0 ? 1 : r.noise_variance,
                      t.array(r.noise_variances, r.noise_variances == nullptr ? 0 : count)};
}

void list_receptions(warpcomb_turbo& t, const warpcomb_turbo_reception* given, std::size_t count) {
  t.receptions.clear();
  for (const warpcomb_turbo_reception& r : on_host(given, count)) {
    if (r.scrambled == 0 && r.c_init != 0)
      throw Error("c_init is given, but `scrambled` is not set");
    t.receptions.push_back(
        {r.process == nullptr ? nullptr : &r.process->own, from_c(&r.transmission),
         received_in(t, r), t.array(r.payload, lte::packed_size(r.transmission.payload_bits)),
         r.new_data != 0, r.scrambled == 0 ? std::nullopt : std::optional(r.c_init)});
  }
}

bool have_passed(const warpcomb_turbo& t) {
  return std::ranges::all_of(t.receptions,
                             [](const lte::Reception& r) { return r.process->status().passed; });
}

lte::CodeBlock code_block_of(const warpcomb_turbo_code_block* b) {
  if (b == nullptr) throw Error("the code block is NULL");
  if (static_cast<unsigned>(b->format) > WARPCOMB_RATE_MATCHED) throw Error("unknown format");
  lte::check_block_size(b->k);
  return {b->k,          from_c(b->crc), b->filler,     static_cast<lte::Format>(b->format),
          b->coded_bits, b->rv,          b->soft_buffer};
}

}  // namespace

warpcomb_turbo_process* warpcomb_turbo_process_create(void) {
  return guarded<warpcomb_turbo_process*>(nullptr, [] { return new warpcomb_turbo_process; });
}

void warpcomb_turbo_process_destroy(warpcomb_turbo_process* process) { delete process; }

warpcomb_turbo_status warpcomb_turbo_process_status(const warpcomb_turbo_process* process) {
  return to_c(process == nullptr ? lte::Status{} : process->own.status());
}

size_t warpcomb_turbo_process_code_blocks(const warpcomb_turbo_process* process,
                                          warpcomb_turbo_status* status, size_t room) {
  if (process == nullptr) return 0;
  const std::span<const lte::Status> all = process->own.code_blocks();
  if (status != nullptr)
    std::ranges::transform(all.first(std::min(room, all.size())), status, to_c);
  return all.size();
}

warpcomb_result warpcomb_turbo_receive_subframe(warpcomb_turbo* turbo,
                                                const warpcomb_turbo_reception* receptions,
                                                size_t count) {
  return with_handle(turbo, [&](warpcomb_turbo& t) {
    list_receptions(t, receptions, count);
    lte::receive(t.context, t.receptions, t.decoder);
    return have_passed(t);
  });
}

warpcomb_result warpcomb_turbo_submit_subframe(warpcomb_turbo* turbo,
                                               const warpcomb_turbo_reception* receptions,
                                               size_t count) {
  return with_handle(turbo, [&](warpcomb_turbo& t) {
    list_receptions(t, receptions, count);
    (t.background ? *t.background : t.background.emplace(t.context, t.decoder))
        .submit(t.receptions);
    return t.has_submitted = true;
  });
}

int warpcomb_turbo_is_done(const warpcomb_turbo* turbo) {
  return turbo == nullptr || !turbo->background || turbo->background->is_done() ? 1 : 0;
}

warpcomb_result warpcomb_turbo_wait(warpcomb_turbo* turbo) {
  const bool had_submitted = turbo != nullptr && std::exchange(turbo->has_submitted, false);
  return with_handle(turbo, [&](warpcomb_turbo& t) {
    if (!had_submitted || !t.background) throw Error("no subframe has been submitted");
    t.background->wait();
    return have_passed(t);
  });
}

size_t warpcomb_turbo_coded_size(const warpcomb_turbo_code_block* block) {
  return guarded<std::size_t>(0, [&] { return code_block_of(block).coded_size(); });
}

warpcomb_result warpcomb_turbo_encode_code_block(warpcomb_turbo* turbo,
                                                 const warpcomb_turbo_code_block* block,
                                                 const uint8_t* bytes, uint8_t* coded) {
  return with_handle(turbo, [&](warpcomb_turbo& t) {
    if (t.memory != warpcomb::Bytes::kHost) throw Error("single code blocks must be on the host");
    const lte::CodeBlock own = code_block_of(block);
    lte::encode(t.context, own, on_host(bytes, own.k / 8 - (own.crc == lte::Crc::none ? 0 : 3)),
                on_host(coded, lte::packed_size(own.coded_size())));
    return true;
  });
}

warpcomb_result warpcomb_turbo_decode_code_blocks(
    warpcomb_turbo* turbo, const warpcomb_turbo_code_block_reception* receptions, size_t count,
    warpcomb_turbo_status* status) {
  return with_handle(turbo, [&](warpcomb_turbo& t) {
    t.code_blocks.clear();
    for (const warpcomb_turbo_code_block_reception& r : on_host(receptions, count)) {
      const lte::CodeBlock block = code_block_of(&r.block);
      t.code_blocks.push_back({block, t.soft(r.received, block.coded_size(), r.type),
                               on_host(r.bytes, block.k / 8),
                               on_host(r.soft, r.soft == nullptr ? 0 : block.k)});
    }
    t.status.resize(count);
    lte::decode(t.context, t.code_blocks, t.status, t.decoder);
    if (status != nullptr) std::ranges::transform(t.status, status, to_c);
    return std::ranges::equal(t.code_blocks, t.status, [](const auto& own, lte::Status outcome) {
      return outcome.passed || own.block.crc == lte::Crc::none;
    });
  });
}
