// Exact search, for warpcomb.match.
#include "warpcomb/match.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/memory/growing_array.hpp"
#include "matches.hpp"
#include "warpcomb/io/texts.hpp"

namespace warpcomb::python {
namespace {

/// One record, whose matches wait until they are taken.
class MatchStream {
 public:
  MatchStream(Context& context, const match::Dictionary& dictionary)
      : stream_(context, dictionary,
                [this](const Match& match, auto&&...) { found_.push_back(match); }) {
    stream_.begin_record("");
  }

  auto feed(const Letters& bytes) {
    without_gil([&] {
      stream_.append(view_of(bytes));
      stream_.flush();
    });
    return to_numpy(std::exchange(found_, {}));
  }

  auto finish() {
    without_gil([&] { stream_.finish(); });
    return to_numpy(std::exchange(found_, {}));
  }

 private:
  std::vector<Match> found_;
  match::Stream stream_;
};

void search_into(Context& context, const match::Dictionary& dictionary, const AnyText& view,
                 const match::MatchSink& sink) {
  has_device_offsets(view) ? match::search(context, dictionary, column_of(view), sink)
                           : dictionary.search(context, view.text, sink);
}

/// A row for each match: record, start, end and pattern. NumPy would take longer to unpack a Match
/// than the threads take to find it.
auto search_text(const match::Dictionary& dictionary, Context& context, const AnyText& view) {
  using Row = std::array<std::uint64_t, 4>;
  GrowingArray<Row> all(context.threads());
  const auto unpack = [](const Match& match) {
    return Row{match.record, match.start, match.end(), match.pattern};
  };
  without_gil([&] {
    search_into(context, dictionary, view, [&](std::span<const Match> some) {
      std::ranges::transform(some, all.extend(some.size()), unpack);
    });
  });
  const std::size_t size = all.size();
  const std::shared_ptr<Row> memory = all.release();
  return nb::ndarray<nb::numpy, std::int64_t>(memory.get(), {size, Row().size()}, owning(memory));
}

std::vector<std::uint64_t> count_matches(const match::Dictionary& dictionary, Context& context,
                                         const AnyText& view) {
  std::vector<std::uint64_t> counts(dictionary.size());
  search_into(context, dictionary, view, [&counts](std::span<const Match> some) {
    for (const Match& match : some) ++counts[match.pattern];
  });
  return counts;
}

/// (the matches, whether each is reverse, and the name of each record that has any)
nb::tuple search_file(Context& context, const std::vector<nb::bytes>& patterns,
                      const nb::bytes& path, const io::MatchFileOptions& options,
                      const io::TextOptions& reading) {
  const std::vector<std::string> letters = strings_of(patterns);
  const std::string name = path_of(path);
  std::vector<Match> matches;
  std::vector<std::uint8_t> reverse;
  std::vector<std::string> records;
  const auto keep = [&](const Match& match, bool is_reverse, std::string_view record) {
    if (matches.empty() || matches.back().record != match.record) records.emplace_back(record);
    matches.push_back(match);
    reverse.push_back(is_reverse ? 1 : 0);
  };
  without_gil([&] { io::search_file(context, letters, name, options, keep, reading); });
  nb::list names;
  for (const std::string& record : records) names.append(bytes_of(record));
  return nb::make_tuple(to_numpy(std::move(matches)), bytes_of(reverse), names);
}

void read_options(const Keywords& keywords, io::MatchFileOptions& all) {
  keywords.read("kind", all.options.kind, match::parse_kind);
  keywords.read("method", all.options.method, match::parse_method);
  keywords.read("ignore_case", all.options.ignore_case);
  keywords.read("whole_words", all.options.whole_words);
  keywords.read("ascii", all.options.ascii);
  keywords.read("sequences", all.sequences);
  keywords.read("alphabet", all.residues, io::parse_residues);
  keywords.read("both_strands", all.both_strands);
}

}  // namespace

void bind_match(nb::module_& module) {
  using match::Dictionary;
  bind_options(module, "MatchOptions", read_options);
  module.def("match_search_file", search_file);
  nb::class_<AnyText>(module, "TextView")
      .def(
          "__init__",
          [](AnyText* self, const ResidentText& resident) {
            new (self) AnyText{resident.text(), {}, {}, resident.device_offsets()};
          },
          nb::keep_alive<1, 2>())
      .def("__init__", [](AnyText* self, const Letters& letters, const Offsets& offsets) {
        new (self) AnyText{text_of(letters, offsets), letters, In(offsets)};
      });
  module.def("column_view", [](const Letters& letters, const In& offsets) {
    return AnyText{{{letters.data(), letters.size(), device_of(letters)}},
                   letters,
                   offsets,
                   span_of<const std::int64_t>(offsets)};
  });

  nb::class_<Dictionary>(module, "MatchDictionary")
      .def("__init__",
           [](Dictionary* self, const std::vector<nb::bytes>& patterns,
              const io::MatchFileOptions& given) {
             const std::vector<std::string> list = strings_of(patterns);
             const nb::gil_scoped_release released;
             new (self) Dictionary(list, given.options);
           })
      .def("search", search_text)
      .def("count", count_matches, WithoutGil())
      .def("reach", &Dictionary::reach)
      .def("memory_bytes", &Dictionary::memory_bytes);

  nb::class_<MatchStream>(module, "MatchStream")
      .def(nb::init<Context&, const Dictionary&>(), nb::keep_alive<1, 2>())
      .def("feed", &MatchStream::feed)
      .def("finish", &MatchStream::finish);
}

}  // namespace warpcomb::python
