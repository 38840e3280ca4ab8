// The public stream of sites.
#include "approx/sites/site_scan.hpp"

namespace warpcomb::approx {
namespace {

class SiteStream final : public BatchedStream {
 public:
  SiteStream(Context& context, std::span<const SitePattern> patterns, const SiteOptions& options,
             SiteSink sink, std::size_t buffer_size)
      : scan_(context.state(), patterns, options), sink_(std::move(sink)) {
    batches_ = std::make_unique<BatchStream>(
        BatchStream::Sizes{scan_.overlap(), context.threads(), buffer_size},
        std::bind_front(&SiteStream::scan, this));
  }

  void add(const Text& text) override { batches_->add(text); }

 private:
  bool scan(const Batch& batch, std::uint64_t origin) {
    const Range starts = scan_.own_starts(batch, scan_.overlap());
    return scan_.scan(batch, origin, [&](Site& site) {
      if (site.start < starts.begin || site.start >= starts.end) return;
      const std::size_t record = site.record;
      site.record += batch.first_record;
      site.start = batch.within_record(record, site.start);
      site.end = batch.within_record(record, site.end);
      sink_(site, batch.label(record));
    });
  }

  SiteScan scan_;
  SiteSink sink_;
};

}  // namespace

std::unique_ptr<RecordStream> stream_sites(Context& context, std::span<const SitePattern> patterns,
                                           const SiteOptions& options, SiteSink sink,
                                           std::size_t buffer_size) {
  return std::make_unique<SiteStream>(context, patterns, options, std::move(sink), buffer_size);
}

}  // namespace warpcomb::approx
