// Approximate search, for warpcomb.approx and Dask.
#include "warpcomb/approx.hpp"

#include <algorithm>
#include <utility>

#include "core/state.hpp"
#include "hits.hpp"
#include "io/sequence/records.hpp"
#include "warpcomb/io/texts.hpp"

namespace warpcomb::python {
namespace {

using approx::Hit;

template <class Searched>
nb::tuple search(const approx::Searcher& searcher, Context& context, const Searched& text) {
  FoundHits found(context.threads());
  without_gil([&] {
    searcher.search_in_runs(context, text, [&](std::span<const Hit> hits) {
      found.add_run(context.state().threads, hits);
    });
  });
  return std::move(found).to_python();
}

/// For one short read or line, where arrays would cost more than the search. Gives a row for each
/// hit; or None unless `text` is bytes or an ASCII str, and short.
nb::object search_short(const approx::Searcher& searcher, Context& context, nb::handle text) {
  constexpr std::size_t kLongest = 1 << 12;
  constexpr std::size_t kLongestWithGil = 512;  // Giving it up would cost more than the search.
  PyObject* given = text.ptr();
  const bool is_str = PyUnicode_CheckExact(given) && is_ascii(text);
  if (!is_str && !PyBytes_CheckExact(given)) return nb::none();
  const Text letters{Bytes::of(plain_view_of(text))};
  const std::size_t size = letters.letters.size;
  if (size > kLongest) return nb::none();
  nb::list rows;
  const auto search = [&] { return searcher.search(context, letters); };
  for (const Hit& hit : size > kLongestWithGil ? without_gil(search) : search())
    rows.append(nb::make_tuple(hit.pattern, 0, hit.reverse ? "-" : "+", hit.start, hit.end,
                               hit.distance, hit.cigar));
  return nb::make_tuple(rows, context.last_run().engine);
}

/// A Stream that keeps its hits until they are taken.
class CollectingStream final : public io::RecordSink {
 public:
  CollectingStream(Context& context, const approx::Searcher& searcher)
      : stream_(context, searcher, [this](const Hit& hit, std::string_view label) {
          found_.add_labelled(hit, label);
        }) {}

  void begin_record(std::string_view name, std::uint64_t /*line*/) override {
    stream_.begin_record(name);
    ++records_;
    letters_ = 0;
    name_ = name;
  }
  void append(std::string_view letters) override {
    stream_.append(letters);
    letters_ += letters.size();
  }
  /// The records begun, and the letters and name of the last.
  [[nodiscard]] nb::tuple progress() const {
    return nb::make_tuple(records_, letters_, bytes_of(name_));
  }
  void finish() { stream_.finish(); }
  nb::tuple take() { return std::exchange(found_, FoundHits(1)).to_python(); }

 private:
  FoundHits found_{1};
  std::uint64_t records_ = 0;
  std::uint64_t letters_ = 0;
  std::string name_;
  approx::Stream stream_;
};

/// The places of the hits that approx::keep_best keeps. The rows are FoundHits' columns.
nb::bytes find_best(const nb::ndarray<const std::int64_t, nb::shape<6, -1>, nb::device::cpu>& rows,
                    const io::ApproxFileOptions& given) {
  std::vector<Hit> hits;
  hits.reserve(rows.shape(1));
  for (std::size_t i = 0; i < rows.shape(1); ++i) {
    hits.push_back({static_cast<std::uint64_t>(rows(1, i)), i, i,
                    static_cast<std::uint32_t>(rows(0, i)), static_cast<std::uint32_t>(rows(5, i)),
                    rows(2, i) != 0, ""});
  }
  approx::keep_best(hits, approx::resolve_report(given.options));
  std::vector<std::uint64_t> places(hits.size());
  std::ranges::transform(hits, places.begin(), &Hit::start);
  return bytes_of(places);
}

void read_options(const Keywords& keywords, io::ApproxFileOptions& all) {
  approx::Options& options = all.options;
  keywords.read("k", options.max_distance);
  keywords.read("error_rate", options.error_rate);
  keywords.read("whole", options.whole);
  keywords.read("top", options.top);
  keywords.read("keep_text", options.keep_text);
  options.whole |= options.top.has_value();
  keywords.read("alphabet", all.alphabet, approx::parse_alphabet);
  keywords.read("report", options.report, approx::parse_report);
  keywords.read("method", options.method, approx::parse_method);
  keywords.read("hamming", options.hamming);
  keywords.read("ignore_case", options.ignore_case);
  keywords.read("ascii", options.ascii);
  keywords.read("both_strands", all.both_strands);
  options.alphabet = all.alphabet.value_or(approx::Alphabet::bytes);
  options.both_strands = all.both_strands.value_or(false);
}

/// Whether the report, or what "auto" stands for, is one of the two.
template <approx::Report kOne, approx::Report kOther>
bool reports(const io::ApproxFileOptions& all) {
  const approx::Report report = approx::resolve_report(all.options);
  return report == kOne || report == kOther;
}

void bind_searcher(nb::module_& module) {
  nb::class_<approx::Searcher>(module, "ApproxSearcher")
      .def("__init__",
           [](approx::Searcher* self, const std::vector<nb::bytes>& patterns,
              const io::ApproxFileOptions& given) {
             const std::vector<std::string> letters = strings_of(patterns);
             const nb::gil_scoped_release released;
             new (self) approx::Searcher(letters, given.options);
           })
      .def("search",
           [](const approx::Searcher& self, Context& context, const Letters& letters,
              const Offsets& offsets) { return search(self, context, text_of(letters, offsets)); })
      .def("search_short", search_short, nb::arg(), nb::arg().none())
      .def("search_resident", search<ResidentText>);
  module.def("approx_find_best", find_best);
  module.def("approx_search_file",
             [](Context& context, const std::vector<nb::bytes>& patterns, const nb::bytes& path,
                const io::ApproxFileOptions& options, const io::TextOptions& reading) {
               const std::vector<std::string> letters = strings_of(patterns);
               const std::string name = path_of(path);
               FoundHits found(context.threads());
               without_gil([&] {
                 io::search_file(context, letters, name, options,
                                 std::bind_front(&FoundHits::add_labelled, &found), reading);
               });
               return std::move(found).to_python();
             });
}

void bind_stream(nb::module_& module) {
  const nb::class_<io::RecordSink> sink(module, "RecordSink");
  nb::class_<CollectingStream, io::RecordSink>(module, "ApproxStream")
      .def(nb::init<Context&, const approx::Searcher&>(), nb::keep_alive<1, 2>())
      .def(
          "begin_record",
          [](CollectingStream& self, const Letters& name) { self.begin_record(view_of(name), 0); },
          WithoutGil())
      .def(
          "append",
          [](CollectingStream& self, const Letters& letters) { self.append(view_of(letters)); },
          WithoutGil())
      .def("progress", &CollectingStream::progress)
      .def("finish", &CollectingStream::finish, WithoutGil())
      .def("take", &CollectingStream::take);
}

}  // namespace

void bind_approx(nb::module_& module) {
  using approx::Report;
  bind_options(module, "ApproxOptions", read_options)
      .def("reports_best", reports<Report::best, Report::best_overall>)
      .def("reports_minima", reports<Report::minima, Report::sites>);
  bind_searcher(module);
  bind_stream(module);
}

}  // namespace warpcomb::python
