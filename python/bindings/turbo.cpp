// Turbo coding and the modem, for warpcomb.turbo and Dask.
#include "turbo.hpp"

namespace warpcomb::python {
namespace {

using namespace turbo;

// Python sees a Status as two bytes.
static_assert(sizeof(Status) == 2);

std::span<Status> status_of(const Out& array) {
  return {static_cast<Status*>(array.data()), array.size() / sizeof(Status)};
}

/// Calls use(the soft bits).
template <class Use>
void with_soft(const In& array, Reading reading, const Use& use) {
  with_remedy([&] { use(soft_of(array, reading)); });
}

Order order_of(bool triplets) { return triplets ? Order::triplets : Order::streams; }

void read_matching(const Keywords& keywords, RateMatching& matching) {
  keywords.read("k", matching.k);
  keywords.read("coded_bits", matching.coded_bits);
  keywords.read("rv", matching.rv);
  keywords.read("soft_buffer", matching.soft_buffer);
  check_block_size(matching.k);
  check_coded_bits(matching.coded_bits);
}

void read_transmission(const Keywords& keywords, Transmission& transmission) {
  keywords.read("payload_bits", transmission.block.payload_bits);
  keywords.read("soft_buffer", transmission.block.soft_buffer);
  keywords.read("coded_bits", transmission.coded_bits);
  keywords.read("qm", transmission.qm);
  keywords.read("layers", transmission.layers);
  keywords.read("rv", transmission.rv);
  check_coded_bits(transmission.coded_bits);
}

void bind_settings(nb::module_& module) {
  bind_options(module, "TurboOptions", read_decoder);
  bind_options(module, "TurboMatching", read_matching);
  bind_options(module, "TurboTransmission", read_transmission);
  nb::class_<Reading>(module, "TurboReading").def(nb::init<bool, bool, bool>());
  module.def("turbo_block_sizes",
             [] { return std::vector(block_sizes().begin(), block_sizes().end()); });
  module.def("turbo_check_block_size", check_block_size);
  module.def("turbo_segment", [](std::uint32_t payload_bits) {
    const Segmentation cut(payload_bits);
    nb::list sizes;
    for (std::uint32_t i = 0; i < cut.blocks; ++i) sizes.append(cut.k(i));
    return nb::make_tuple(sizes, cut.filler, cut.buffer_size());
  });
}

void bind_blocks(nb::module_& module) {
  def_without_gil(module, "turbo_crc", [](Context& context, const In& bits, std::string_view kind) {
    return crc(context, span_of<const std::uint8_t>(bits), parse_crc(kind));
  });
  def_without_gil(
      module, "turbo_encode",
      [](Context& context, const In& bits, std::uint32_t k, bool triplets, const Out& frames) {
        encode(context, span_of<const std::uint8_t>(bits), k, span_of<std::uint8_t>(frames),
               order_of(triplets));
      });
  def_without_gil(module, "turbo_decode",
                  [](Context& context, const In& frames, Reading reading, bool triplets,
                     const std::vector<std::uint32_t>& sizes, std::string_view crc,
                     const DecoderOptions& options, const Out& bits, const Out& status,
                     const Out& soft, bool keep_passed) {
                    std::vector<Block> blocks(sizes.size(), {0, parse_crc(crc)});
                    for (std::size_t i = 0; i < sizes.size(); ++i) blocks[i].k = sizes[i];
                    const Decoded out{span_of<std::uint8_t>(bits), status_of(status),
                                      span_of<float>(soft), keep_passed};
                    with_soft(frames, reading, [&](const SoftBits& input) {
                      blocks.size() == 1
                          ? decode(context, input, blocks[0], out, options, order_of(triplets))
                          : decode(context, input, blocks, out, options, order_of(triplets));
                    });
                  });
  def_without_gil(
      module, "turbo_rate_match",
      [](Context& context, const In& frames, const RateMatching& matching, const Out& coded) {
        rate_match(context, span_of<const std::uint8_t>(frames), matching,
                   span_of<std::uint8_t>(coded));
      });
  def_without_gil(module, "turbo_combine",
                  [](Context& context, const In& received, Reading reading,
                     const RateMatching& matching, const Out& frames) {
                    with_soft(received, reading, [&](const SoftBits& soft) {
                      combine(context, soft, matching, span_of<float>(frames));
                    });
                  });
}

void bind_transport(nb::module_& module) {
  def_without_gil(
      module, "turbo_encode_payloads",
      [](Context& context, const In& payloads, const Transmission& transmission, const Out& coded) {
        if (payloads.size() != 0)
          encode(context, span_of<const std::uint8_t>(payloads), transmission,
                 span_of<std::uint8_t>(coded));
      });
  def_without_gil(module, "turbo_combine_payloads",
                  [](Context& context, const In& received, Reading reading,
                     const Transmission& transmission, const Out& buffers) {
                    const std::vector transmissions(received.size() / transmission.coded_bits,
                                                    transmission);
                    with_soft(received, reading, [&](const SoftBits& soft) {
                      combine(context, soft, transmissions, span_of<float>(buffers));
                    });
                  });
  def_without_gil(
      module, "turbo_decode_payloads",
      [](Context& context, const In& buffers, bool is_writable, std::uint32_t payload_bits,
         const DecoderOptions& options, const Out& payloads, const Out& status) {
        const std::vector blocks(status_of(status).size(), TransportBlock{payload_bits});
        HarqBuffers harq = span_of<const float>(buffers);
        harq.is_writable = is_writable;
        decode(context, harq, blocks, span_of<std::uint8_t>(payloads), status_of(status), options);
      });
}

void bind_modem(nb::module_& module) {
  def_without_gil(module, "turbo_modulate",
                  [](Context& context, const In& bits, std::uint32_t qm, const Out& symbols) {
                    modulate(context, span_of<const std::uint8_t>(bits), qm,
                             span_of<std::complex<float>>(symbols));
                  });
  def_without_gil(module, "turbo_demodulate",
                  [](Context& context, const In& symbols, float variance,
                     const std::optional<In>& variances, std::uint32_t qm, const Out& soft) {
                    demodulate(context, symbols_of(symbols, variance, variances), qm,
                               span_of<float>(soft));
                  });
  def_without_gil(module, "turbo_scramble",
                  [](Context& context, const In& bits, std::uint32_t c_init, const Out& scrambled) {
                    scramble(context, span_of<const std::uint8_t>(bits), c_init,
                             span_of<std::uint8_t>(scrambled), bits.shape(bits.ndim() - 1));
                  });
  def_without_gil(module, "turbo_descramble",
                  [](Context& context, const In& scrambled, Reading reading, std::uint32_t c_init,
                     const Out& soft) {
                    with_soft(scrambled, reading, [&](const SoftBits& values) {
                      descramble(context, values, c_init, span_of<float>(soft),
                                 scrambled.shape(scrambled.ndim() - 1));
                    });
                  });
  module.def("turbo_check_qm", check_qm);
  module.def("turbo_scrambling_seed", scrambling_seed);
  module.def("turbo_transport_block_size",
             [](std::uint32_t mcs, std::uint32_t prb, std::string_view table) {
               return transport_block_size(mcs, prb, parse_mcs_table(table));
             });
  module.def("turbo_modulation_order", [](std::uint32_t mcs, std::string_view table) {
    return modulation_order(mcs, parse_mcs_table(table));
  });
  module.def("turbo_data_symbols", data_symbols);
  module.def("turbo_soft_buffer_size", [](std::uint32_t category, std::uint32_t codewords,
                                          std::uint32_t processes, std::uint32_t layers) {
    return soft_buffer_size({category, codewords, processes, layers});
  });
}

}  // namespace

SoftBits soft_of(const In& array, Reading reading) {
  using Type = SoftBits::Type;
  const std::size_t bytes = array.itemsize();
  const Type byte = reading.hard ? Type::hard : Type::int8;
  const Type integer = bytes == 1 ? byte : Type::int16;
  const Type real = bytes == 4 ? Type::float32 : Type::float64;
  SoftBits soft(array.data(), array.size(), bytes <= 2 ? integer : real, device_of(array));
  soft.positive_is_one = reading.positive_is_one;
  soft.surely_soft = reading.surely_soft;
  return soft;
}

Symbols symbols_of(const In& symbols, float variance, const std::optional<In>& variances) {
  return {span_of<const std::complex<float>>(symbols), variance,
          variances ? span_of<const float>(*variances) : Span<const float>()};
}

void read_decoder(const Keywords& keywords, DecoderOptions& options) {
  keywords.read("iterations", options.iterations);
  keywords.read("early_stop", options.early_stop);
  keywords.read("sub_blocks", options.sub_blocks);
  keywords.read("warm_up", options.warm_up);
  keywords.read("extrinsic_scale", options.extrinsic_scale);
  keywords.read("method", options.method, parse_method);
  keywords.read("second_try", options.second_try);
  keywords.read("llr_unit", options.llr_unit);
}

void bind_turbo(nb::module_& module) {
  bind_settings(module);
  bind_blocks(module);
  bind_transport(module);
  bind_modem(module);
  bind_turbo_receiver(module);
  bind_turbo_simulation(module);
}

}  // namespace warpcomb::python
