// Adapters, barcodes and whole records. tests/cli/test_reads.py holds the rules to cutadapt's.
#include <numeric>
#include <tuple>

#include "approx/oracle.hpp"
#include "warpcomb/approx/adapters.hpp"
#include "warpcomb/approx/barcodes.hpp"

namespace warpcomb::approx {

void PrintTo(const Trimmed& left, std::ostream* out) {
  *out << left.start << "-" << left.end << " by " << left.adapter << " at " << left.distance;
}

void PrintTo(const Assignment& one, std::ostream* out) {
  *out << one.barcode << " at " << one.distance << " by " << one.margin << ", " << one.start << "-"
       << one.end;
}

namespace {

class Reads : public test::EngineTest {};

std::vector<std::string_view> views_of(const std::vector<std::string>& reads) {
  return {reads.begin(), reads.end()};
}

std::vector<std::string> reads_around(Random& random, const std::vector<std::string>& oligos) {
  std::vector<std::string> reads(70);
  const std::string_view letters = random.pick<std::string_view>({"ACGT", "AC", "ACGTacguN.R"});
  for (std::string& read : reads) {
    for (std::size_t copy = random.below(3); copy > 0; --copy) {
      const std::string& oligo = oligos[random.below(oligos.size())];
      read += random.letters(random.pick({0U, 0U, 2U, 30U, 300U}), letters);
      read += random.edited(oligo, random.below(2 + oligo.size() / 8), letters);
    }
    read += random.letters(random.pick({0U, 0U, 1U, 20U}), letters);
    if (random.below(2) == 0)
      read.resize(read.size() - random.below(std::min<std::size_t>(read.size(), 40) + 1));
    if (random.below(4) == 0) read.erase(0, random.below(20));
  }
  return reads;
}

TEST_P(Reads, AreTrimmedAsByThePlainTable) {
  std::size_t trimmed = 0;
  for (std::size_t seed = 0; seed < 400; ++seed) {
    Random random(seed);
    std::vector<std::string> oligos;
    const auto part = [&] {
      oligos.push_back("A" + random.letters(random.pick({3U, 12U, 30U, 31U, 32U, 33U, 70U}),
                                            random.pick({"ACGT", "AC", "ACGTACGTNY"})));
      return AdapterPart{oligos.back(),
                         random.pick({Placement::anywhere, Placement::anywhere, Placement::at_end,
                                      Placement::anchored}),
                         random.below(2) == 0};
    };
    std::vector<Adapter> adapters(1 + random.below(2));
    for (Adapter& adapter : adapters) {
      const std::size_t kind = random.below(5);
      if (kind <= 2) adapter.front = part();
      if (kind >= 2) adapter.back = part();
    }
    const std::vector<std::string> reads = reads_around(random, oligos);
    TrimOptions options{random.pick({0., 0.1, 0.1, 0.2, 0.35}), random.pick({1U, 3U, 3U, 40U})};
    const std::vector<Trimmed> found = Trimmer(adapters, options).trim(views_of(reads));
    options.method = Method::reference;
    ASSERT_TRUE(same_lists(found, Trimmer(adapters, options).trim(views_of(reads))))
        << "seed " << seed;
    trimmed += found.size() - std::ranges::count(found, Trimmed::kNone, &Trimmed::adapter);
  }
  EXPECT_GT(trimmed, 5000U);
}

TEST_P(Reads, AreSortedAsByOneBarcodeAtATime) {
  std::size_t sorted = 0;
  for (std::size_t seed = 0; seed < 100; ++seed) {
    Random random(seed);
    std::vector<std::string> barcodes(random.pick({1U, 5U, 33U, 70U}));
    const std::size_t size = random.pick({6U, 15U, 31U, 62U});
    for (std::string& barcode : barcodes) barcode = random.letters(size + random.below(3));
    const std::vector<std::string> reads = reads_around(random, barcodes);
    BarcodeOptions options{random.pick({0.1, 0.2, 1.})};
    if (random.below(2) == 0) options.within = 70;
    const std::vector<Assignment> found = Demultiplexer(barcodes, options).assign(views_of(reads));
    options.method = Method::reference;
    ASSERT_TRUE(same_lists(found, Demultiplexer(barcodes, options).assign(views_of(reads))))
        << "seed " << seed;
    sorted += found.size() - std::ranges::count(found, Assignment::kNone, &Assignment::barcode);
  }
  EXPECT_GT(sorted, 500U);
}

TEST_P(Reads, GoToTheBestBarcodeOrToNone) {
  const std::vector<std::string> barcodes{"AACCGGTT", "AACCGGAA", "GATTACAG"};
  const std::vector<std::string> reads{"AACCGGTTCCC", "AACCGGTACCC", "GATACAGCCC", "CCCCCCCCCC",
                                       ""};
  constexpr std::uint32_t kNone = Assignment::kNone;
  EXPECT_TRUE(same_lists(
      Demultiplexer(barcodes, {2}).assign(views_of(reads)),
      {{0, 0, 2, 8, 11}, {kNone, 0, 0, 0, 11}, {2, 1, 2, 7, 10}, {kNone, 0, 0, 0, 10}, {kNone}}));
  // The last base is misread, and the next is what it should have been.
  EXPECT_EQ(Demultiplexer(barcodes, {1}).assign(views_of({"GATTACATGCC"}))[0].start, 8U);
  const std::string insert(30, 'C');
  const std::vector<std::string> long_reads{
      "TTGATTACAG" + insert + "CTGTAATCA", insert + "CTGTAATCAA", "GATTACAG" + insert + "AACCGGAA"};
  EXPECT_TRUE(same_lists(Demultiplexer(barcodes, {0, 12}).assign(views_of(long_reads)),
                         {{2, 0, 1, 10, 40}, {2, 0, 1, 0, 30}, {kNone, 0, 0, 0, 46}}));
}

std::uint32_t levenshtein(const std::string& a, const std::string& b) {
  std::vector<std::uint32_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::vector<std::uint32_t> next{row[0] + 1};
    for (std::size_t j = 0; j < b.size(); ++j)
      next.push_back(std::min({row[j] + (letter != b[j]), row[j + 1] + 1, next[j] + 1}));
    row = next;
  }
  return row.back();
}

std::vector<Hit> whole_hits(const Case& given) {
  const Options& options = given.options;
  std::vector<Hit> all;
  for (std::uint32_t i = 0; i < given.patterns.size(); ++i) {
    const std::string& pattern = given.patterns[i];
    std::vector<Hit> own;
    for (std::size_t record = 0; record < given.records.size(); ++record) {
      const std::string& text = given.records[record];
      if (options.hamming && text.size() != pattern.size()) continue;
      const std::uint32_t distance =
          options.hamming ? std::inner_product(text.begin(), text.end(), pattern.begin(), 0U,
                                               std::plus(), std::not_equal_to())
                          : levenshtein(pattern, text);
      if (distance <= options.max_distance.value_or(UINT32_MAX))
        own.push_back({record, 0, text.size(), i, distance, false, ""});
    }
    std::ranges::stable_sort(own, {}, &Hit::distance);
    for (std::size_t n = 0; n < own.size(); ++n) {
      if (options.top ? n < *options.top
                      : options.max_distance || own[n].distance == own[0].distance)
        all.push_back(own[n]);
    }
  }
  if (options.max_distance && !options.top) std::ranges::stable_sort(all, {}, &Hit::record);
  return all;
}

class Barcodes : public EngineTest {};

TEST_P(Barcodes, AreAlikeOnEveryDevice) {
  for (std::size_t seed = 0; seed < 60; ++seed) {
    Random random(seed);
    std::vector<std::string> barcodes(random.pick({1U, 5U, 33U, 70U}));
    for (std::string& barcode : barcodes)
      barcode = random.letters(3 + seed + random.below(3), seed % 4 == 0 ? "ACGTACGTR" : "ACGT");
    const std::vector<std::string> reads = reads_around(random, barcodes);
    BarcodeOptions options{random.pick({0.1, 0.2, 1.})};
    if (random.below(2) == 0) options.within = 70;
    std::vector<Assignment> found(reads.size());
    Demultiplexer(barcodes, options)
        .assign(context(), test::PlacedText(context(), GetParam().route, reads).text, found);
    options.method = Method::reference;
    ASSERT_TRUE(same_lists(found, Demultiplexer(barcodes, options).assign(views_of(reads))))
        << "seed " << seed;
  }
}

class Whole : public EngineTest {};

TEST_P(Whole, RecordsHaveTheirLevenshteinDistances) {
  for (std::size_t seed = 0; seed < 80; ++seed) {
    Random random(seed);
    const std::size_t count = random.pick({1U, 4U, 70U});
    Case given{std::vector<std::string>(count),
               std::vector<std::string>(count > 9 ? 30 : 200),
               {.hamming = random.below(5) == 0,
                .alphabet = random.pick({Alphabet::bytes, Alphabet::text}),
                .whole = true}};
    if (random.below(2) == 0) given.options.max_distance = random.below(6);
    if (random.below(2) == 0) given.options.top = 1 + random.below(4);
    const std::size_t longest = random.pick({8U, 33U, 80U});
    for (std::string& pattern : given.patterns)
      pattern = random.letters(1 + random.below(longest), "abcde");
    for (std::string& record : given.records) {
      if (random.below(9) != 0)
        record = random.edited(given.patterns[random.below(given.patterns.size())], random.below(7),
                               "abcde");
    }
    const std::vector<Hit> hits = search(given);
    ASSERT_TRUE(same_lists(without_cigars(hits), whole_hits(given))) << "seed " << seed;
    ASSERT_TRUE(cigars_replay(given, hits)) << "seed " << seed;
  }
}

std::vector<test::Engine> cpu_engines() {
  std::vector<test::Engine> engines = test::array_engines();
  std::erase_if(engines, [](const test::Engine& engine) { return engine.instruction_set == 0; });
  return engines;
}

INSTANTIATE_TEST_SUITE_P(Approx, Reads, testing::ValuesIn(cpu_engines()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Approx, Barcodes, testing::ValuesIn(test::array_engines()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Approx, Whole,
                         testing::ValuesIn(test::with_reference(test::tuned_engines())),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace warpcomb::approx
