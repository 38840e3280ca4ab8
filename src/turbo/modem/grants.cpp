// The sizes that a downlink grant and a terminal's category imply.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/messages.hpp"
#include "turbo/modem/tbs_table.hpp"

namespace warpcomb::turbo {
namespace {

struct Scheme {
  std::uint32_t qm;
  std::uint32_t size_index;  // I_TBS.
};

Scheme scheme_of(std::uint32_t mcs, McsTable table) {
  const bool is_64 = table == McsTable::qam64;
  if (const std::uint32_t last = is_64 ? 28 : 27; mcs > last) {
    throw Error(fmt::format("the MCS must be from 0 to {} in the {} table, not {}", last,
                            is_64 ? "64QAM" : "256QAM", mcs));
  }
  if (is_64) return mcs < 10 ? Scheme{2, mcs} : mcs < 17 ? Scheme{4, mcs - 1} : Scheme{6, mcs - 2};
  if (mcs < 5) return {2, 2 * mcs};
  return {mcs < 11 ? 4U : mcs < 20 ? 6U : 8U, mcs <= 20 ? mcs + 5 : mcs + 6};
}

void check_range(std::string_view what, std::uint32_t value, std::uint32_t low,
                 std::uint32_t high) {
  if (value < low || value > high)
    throw Error(fmt::format("the {} must be from {} to {}, not {}", what, low, high, value));
}

}  // namespace

McsTable parse_mcs_table(std::string_view name) {
  return parse_choice<McsTable>("MCS table", name,
                                {{"64qam", McsTable::qam64}, {"256qam", McsTable::qam256}});
}

std::uint32_t transport_block_size(std::uint32_t mcs, std::uint32_t prb, McsTable table) {
  const Scheme scheme = scheme_of(mcs, table);
  check_range("resource blocks", prb, 1, kMaxResourceBlocks);
  return 8U * kTransportBlockBytes[scheme.size_index][prb - 1];
}

std::uint32_t modulation_order(std::uint32_t mcs, McsTable table) {
  return scheme_of(mcs, table).qm;
}

std::uint32_t data_symbols(std::uint32_t control_symbols, std::uint32_t ports) {
  check_range("control symbols", control_symbols, 1, 4);
  if (ports != 1 && ports != 2 && ports != 4)
    throw Error(fmt::format("the ports must be 1, 2 or 4, not {}", ports));
  // Ports 0 and 1 have two reference signals in each of symbols 0, 4, 7 and 11; ports 2 and 3, in
  // symbols 1 and 8.
  const std::uint32_t of_last_two = ports < 4 ? 0 : control_symbols == 1 ? 8 : 4;
  return 12 * (14 - control_symbols) - 6 * std::min(ports, 2U) - of_last_two;
}

std::uint32_t scrambling_seed(std::uint32_t rnti, std::uint32_t subframe, std::uint32_t cell_id,
                              std::uint32_t codeword) {
  check_range("RNTI", rnti, 0, UINT16_MAX);
  check_range("subframe", subframe, 0, 9);
  check_range("cell's identity", cell_id, 0, 503);
  check_range("codeword", codeword, 0, 1);
  return rnti << 14 | codeword << 13 | subframe << 9 | cell_id;
}

std::uint32_t soft_buffer_size(const Terminal& terminal) {
  // Nsoft, from TS 36.306, table 4.1-1.
  constexpr std::array<std::uint32_t, 12> kSoftBits{250'368,   1'237'248, 1'237'248, 1'827'072,
                                                    3'667'200, 3'654'144, 3'654'144, 35'982'720,
                                                    0,         0,         7'308'288, 7'308'288};
  check_range("category", terminal.category, 1, kSoftBits.size());
  check_range("codewords", terminal.codewords, 1, 2);
  check_range("HARQ processes", terminal.harq_processes, 1, 16);
  check_range("layers", terminal.max_layers, 1, 8);
  const std::uint32_t soft_bits = kSoftBits[terminal.category - 1];
  if (soft_bits == 0) {
    throw Error(
        "rate matching does not use categories 9 and 10: give the lower category that the terminal "
        "also signals, 6 or 7 in transmission modes 9 and 10, and otherwise 4");
  }
  const bool has_two_layers = terminal.max_layers <= 2;
  std::uint32_t twice_kc = 2;
  if (terminal.category == 8) twice_kc = 10;
  if (terminal.category == 6 || terminal.category == 7) twice_kc = has_two_layers ? 4 : 2;
  if (terminal.category >= 11) twice_kc = has_two_layers ? 6 : 3;
  return 2 * soft_bits / (twice_kc * terminal.codewords * std::min(terminal.harq_processes, 8U));
}

}  // namespace warpcomb::turbo
