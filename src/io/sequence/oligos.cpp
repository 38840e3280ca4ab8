// read_oligos and read_primer_pairs, on top of the reader of sheets.
#include "warpcomb/io/oligos.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "core/messages.hpp"
#include "io/sequence/hit_writers.hpp"
#include "io/sequence/primer_sheet.hpp"
#include "io/sequence/sequence_cell.hpp"

namespace warpcomb::io {
namespace {

using Sheet = std::vector<NamedPattern>;

Sheet read_sheet(const std::string& path) {
  Input input(path);
  Sheet sheet = read_patterns(input, approx::kMaxSitePatternLength * 100);
  if (!read_as_sheet(input.name(), sheet, false))
    std::erase_if(sheet, [](const NamedPattern& line) { return line.letters.starts_with('#'); });
  if (sheet.empty()) input.fail("the file holds no sequences");
  for (NamedPattern& oligo : sheet) {
    oligo.letters = std::string(trim(oligo.letters));
    if (oligo.letters.empty()) throw Error(oligo.place + "the sequence is empty");
  }
  return sheet;
}

/// The runs of sequences that share a line.
std::vector<std::span<const NamedPattern>> rows_of(std::span<const NamedPattern> sheet) {
  std::vector<std::span<const NamedPattern>> rows;
  while (!sheet.empty()) {
    std::size_t count = 1;
    while (count < sheet.size() && sheet[count].line == sheet[0].line) ++count;
    rows.push_back(sheet.first(count));
    sheet = sheet.subspan(count);
  }
  return rows;
}

void check_codes(const NamedPattern& oligo) {
  if (!is_codes(oligo.letters))
    throw Error(oligo.place + quote(oligo.letters) + " is not a sequence of bases and IUPAC codes");
}

enum Direction { kForward, kReverse, kProbe };

std::optional<Direction> direction_of(std::string_view word) {
  const std::string lower = to_lower(word);
  if (is_among(lower, "f fw fwd for forward left l sense fp up")) return kForward;
  if (is_among(lower, "r rv rev reverse right antisense rp down")) return kReverse;
  if (is_among(lower, "p probe")) return kProbe;
  return std::nullopt;
}

/// A name such as nCoV_7_LEFT_alt0, in its three parts.
struct PrimerName {
  std::string stem;
  Direction direction;
  std::string variant;
};

/// The last run of letters that names a direction decides; or else a last capital, as in "actinF".
std::optional<PrimerName> parse_primer_name(std::string_view name) {
  const auto stem = [name](std::size_t stop) {
    return std::string(name.substr(0, name.substr(0, stop).find_last_not_of("_-. ") + 1));
  };
  for (std::size_t stop = name.size(), start = 0; stop != 0;
       stop = start == stop ? stop - 1 : start) {
    for (start = stop; start != 0 && is_letter(name[start - 1]);) --start;
    if (const auto direction = direction_of(name.substr(start, stop - start));
        start != stop && direction)
      return PrimerName{stem(start), *direction, std::string(name.substr(stop))};
  }
  if (!name.ends_with('F') && !name.ends_with('R')) return std::nullopt;
  return PrimerName{stem(name.size() - 1), name.ends_with('F') ? kForward : kReverse, ""};
}

void add_pair(PrimerPairs& pairs, std::string name, const NamedPattern& forward,
              const NamedPattern& reverse) {
  pairs.names.push_back(name.empty() ? forward.letters + "-" + reverse.letters : std::move(name));
  pairs.primers.push_back({forward.letters, reverse.letters});
}

void pair_within_row(std::span<const NamedPattern> row, PrimerPairs& pairs) {
  std::vector<const NamedPattern*> primers;
  std::array<std::vector<const NamedPattern*>, 3> headed;
  for (const NamedPattern& cell : row) {
    if (has_word_among(cell.column, "probe barcode index adapter amplicon")) continue;
    primers.push_back(&cell);
    for (const std::string& word : words_of(cell.column)) {
      const std::optional<Direction> direction = direction_of(word);
      if (!direction) continue;
      headed[*direction].push_back(&cell);
      break;
    }
  }
  if (headed[kForward].size() == 1 && headed[kReverse].size() == 1)
    return add_pair(pairs, row[0].row, *headed[kForward][0], *headed[kReverse][0]);
  if (primers.size() != 2 || headed[kForward].size() == 2 || headed[kReverse].size() == 2)
    throw Error(row[0].place +
                "the row must have two primers, or columns headed forward and reverse");
  const bool is_turned = std::ranges::count(headed[kReverse], primers[0]) +
                             std::ranges::count(headed[kForward], primers[1]) !=
                         0;
  add_pair(pairs, row[0].row, *primers[is_turned ? 1 : 0], *primers[is_turned ? 0 : 1]);
}

using Variants = std::vector<std::pair<std::string, const NamedPattern*>>;

void pair_variants(const std::string& stem, const std::array<Variants, 3>& sides,
                   PrimerPairs& pairs) {
  const auto label = [&](Direction side, const std::string& variant) -> std::string {
    if (sides[side].size() == 1 || variant.empty()) return "";
    return (side == kForward ? "_LEFT" : "_RIGHT") + variant;
  };
  // X_F1, X_R1, X_F2 and X_R2 are two pairs. ARTIC's alternatives, which pair freely, follow a '_'.
  const auto has_twin = [&](const auto& forward) {
    return !forward.first.starts_with('_') &&
           std::ranges::count(sides[kReverse], forward.first, &Variants::value_type::first) == 1;
  };
  const bool are_numbered = sides[kForward].size() > 1 &&
                            sides[kForward].size() == sides[kReverse].size() &&
                            std::ranges::all_of(sides[kForward], has_twin);
  for (const auto& [left, forward] : sides[kForward]) {
    for (const auto& [right, reverse] : sides[kReverse]) {
      if (are_numbered && left != right) continue;
      std::string name = stem;
      if (!are_numbered) {
        name.append(label(kForward, left)).append(label(kReverse, right));
      } else if (!left.empty()) {
        name.append("_").append(left);
      }
      add_pair(pairs, std::move(name), *forward, *reverse);
    }
  }
}

void pair_by_names(const Sheet& sheet, PrimerPairs& pairs) {
  constexpr std::size_t kMaxVariants = 100;
  std::map<std::string, std::array<Variants, 3>> groups;
  std::vector<std::pair<std::string, const NamedPattern*>> in_order;
  for (const NamedPattern& primer : sheet) {
    const std::optional<PrimerName> name = parse_primer_name(primer.name);
    if (!name)
      throw Error(primer.place + "nothing says whether " + quote(name_of(primer)) +
                  " is a forward or a reverse primer: name them as in X_F and X_R, or write each "
                  "pair on one line");
    if (name->direction == kProbe) continue;
    if (!groups.contains(name->stem)) in_order.emplace_back(name->stem, &primer);
    Variants& variants = groups[name->stem][name->direction];
    variants.emplace_back(name->variant, &primer);
    if (variants.size() > kMaxVariants)
      throw Error(primer.place + "too many primers share the name");
  }
  // Two alone are a pair, though their names differ, as 515F and 806R do.
  if (sheet.size() == 2 && groups.size() == 2) {
    const bool is_first = groups[in_order[0].first][kReverse].empty();
    const NamedPattern& forward = sheet[is_first ? 0 : 1];
    const NamedPattern& reverse = sheet[is_first ? 1 : 0];
    if (is_first == groups[in_order[1].first][kForward].empty())
      return add_pair(pairs, forward.name + "-" + reverse.name, forward, reverse);
  }
  for (const auto& [stem, first] : in_order) {
    const std::array<Variants, 3>& sides = groups[stem];
    if (sides[kForward].empty() || sides[kReverse].empty())
      throw Error(first->place + "the primer " + quote(first->name) +
                  " has no partner of the same name: write each pair on one line");
    pair_variants(stem, sides, pairs);
  }
}

}  // namespace

std::vector<Oligo> read_oligos(const std::string& path) {
  const Sheet sheet = read_sheet(path);
  std::vector<Oligo> oligos;
  for (const std::span<const NamedPattern> row : rows_of(sheet)) {
    const auto is_meant = [](const NamedPattern& cell) {
      return has_word_among(cell.column, "guide spacer protospacer barcode index") ||
             contains(to_lower(cell.column), "grna");
    };
    if (row.size() > 1 && std::ranges::count_if(row, is_meant) != 1)
      throw Error(
          row[0].place +
          "the row has several sequences: keep one, or head its column 'guide' or 'barcode'");
    const NamedPattern& oligo = row.size() == 1 ? row[0] : *std::ranges::find_if(row, is_meant);
    const std::string_view name = oligo.row.empty() ? name_of(oligo) : oligo.row;
    oligos.push_back({std::string(name), oligo.letters});
    // An adapter's file may hold cutadapt's marks.
    if (!contains_any(oligo.letters, "^$X{.")) check_codes(oligo);
  }
  return oligos;
}

std::vector<Oligo> read_guides(const std::string& path) {
  std::vector<Oligo> guides = read_oligos(path);
  std::map<std::string, std::size_t> uses;
  for (const Oligo& guide : guides) ++uses[guide.name];
  for (Oligo& guide : guides) {
    if (uses[guide.name] > 1 && guide.name != guide.letters) guide.name += ":" + guide.letters;
  }
  return guides;
}

PrimerPairs read_primer_pairs(const std::string& path) {
  Sheet sheet = read_sheet(path);
  // Two sequences and a blank are one sequence in pieces to other readers, but a pair here.
  Sheet cut;
  for (NamedPattern& line : sheet) {
    const std::size_t blank = line.name.empty() ? line.letters.find(' ') : npos;
    cut.push_back(line);
    if (blank == npos) continue;
    cut.back().letters.resize(blank);
    line.letters = std::string(trim(line.letters.substr(blank)));
    cut.push_back(line);
  }
  std::ranges::for_each(cut, check_codes);
  PrimerPairs pairs;
  const auto rows = rows_of(cut);
  if (rows.size() != cut.size()) {
    for (const auto row : rows) pair_within_row(row, pairs);
  } else if (cut.size() == 2 && cut[0].row.empty() && !parse_primer_name(cut[0].name) &&
             !parse_primer_name(cut[1].name)) {
    add_pair(pairs, cut[0].name.empty() ? "" : cut[0].name + "-" + cut[1].name, cut[0], cut[1]);
  } else {
    pair_by_names(cut, pairs);
  }
  if (pairs.primers.empty()) throw Error(path + ": the file holds no pair of primers");
  return pairs;
}

}  // namespace warpcomb::io
