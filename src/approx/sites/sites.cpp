// The streams of sites, and of their counts.
#include "approx/sites/site_scan.hpp"

namespace warpcomb::approx {
namespace {

class SiteStream final : public BatchedStream {
 public:
  using Search = std::function<bool(SiteScan& scan, const Batch& batch, std::uint64_t origin)>;

  SiteStream(Context& context, std::span<const SitePattern> patterns, const SiteOptions& options,
             Search search, std::size_t buffer_size)
      : scan_(context.state(), patterns, options) {
    batches_ = std::make_unique<BatchStream>(
        BatchStream::Sizes{scan_.overlap(), context.threads(), buffer_size},
        std::bind_front(std::move(search), std::ref(scan_)));
  }

  void add(const Text& text) override { batches_->add(text); }

 private:
  SiteScan scan_;
};

bool pass_on_sites(const SiteSink& sink, SiteScan& scan, const Batch& batch, std::uint64_t origin) {
  const Range starts = scan.own_starts(batch, scan.overlap());
  return scan.scan(batch, origin, [&](Site& site) {
    if (site.start < starts.begin || site.start >= starts.end) return;
    const std::size_t record = site.record;
    site.record += batch.first_record;
    site.start = batch.within_record(record, site.start);
    site.end = batch.within_record(record, site.end);
    sink(site, batch.label(record));
  });
}

}  // namespace

std::unique_ptr<RecordStream> stream_sites(Context& context, std::span<const SitePattern> patterns,
                                           const SiteOptions& options, SiteSink sink,
                                           std::size_t buffer_size) {
  return std::make_unique<SiteStream>(context, patterns, options,
                                      std::bind_front(pass_on_sites, std::move(sink)), buffer_size);
}

std::unique_ptr<RecordStream> count_sites(Context& context, std::span<const SitePattern> patterns,
                                          const SiteOptions& options,
                                          std::span<std::uint64_t> counts) {
  const auto count = [counts](SiteScan& scan, const Batch& batch, std::uint64_t origin) {
    return scan.count(batch, origin, counts);
  };
  return std::make_unique<SiteStream>(context, patterns, options, count, 0);
}

}  // namespace warpcomb::approx
