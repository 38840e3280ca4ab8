#include "approx/selection.hpp"

#include <algorithm>

namespace warpcomb::approx {
namespace {

/// A held hit is this, then its CIGAR, then its record's label if it is the record's first.
struct HeldHeader {
  std::uint64_t record;
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t label_size;
  std::uint32_t pattern;
  std::uint32_t distance;
  std::uint32_t cigar_size;
  std::uint16_t reverse;
  std::uint16_t has_label;
};

}  // namespace

void Minima::select(std::vector<End>& ends, std::uint64_t origin) {
  std::size_t kept = 0;
  for (const End end : ends) {
    Latest& latest = latest_[end.query];
    const std::uint64_t position = origin + end.position;
    const bool adjacent = latest.record == end.record && latest.position + 1 == position;
    const bool fell = !adjacent || end.distance < latest.distance ||
                      (end.distance == latest.distance && latest.fell);
    latest = {end.record, position, end.distance, fell};
    if (fell && end.rises) ends[kept++] = end;
  }
  ends.resize(kept);
}

Leaders::Leaders(const Queries& queries)
    : queries_(queries),
      overall_(queries.options.report == Report::best_overall),
      leaders_(slot(queries.list.back().pattern + 1, false)) {}

std::uint32_t Leaders::least(std::uint32_t pattern, bool reverse, std::uint64_t record) const {
  const Leader& leader = leaders_[slot(pattern, reverse)];
  return leader.scope == scope(record) ? leader.distance : kSkip;
}

void Leaders::lower(std::uint32_t pattern, bool reverse, std::uint64_t record,
                    std::uint32_t distance) {
  leaders_[slot(pattern, reverse)] = {scope(record),
                                      std::min(distance, least(pattern, reverse, record))};
}

void Leaders::select(std::vector<End>& ends) {
  std::size_t kept = 0;
  for (std::size_t begin = 0, stop = 0; begin < ends.size(); begin = stop) {
    const End first = ends[begin];
    const Query& query = queries_.list[first.query];
    for (; stop < ends.size() && ends[stop].query == first.query &&
           scope(ends[stop].record) == scope(first.record);
         ++stop) {
      lower(query.pattern, query.reverse, first.record, ends[stop].distance);
    }
    const std::uint32_t distance = least(query.pattern, query.reverse, first.record);
    for (std::size_t i = begin; i < stop; ++i) {
      if (ends[i].distance == distance) ends[kept++] = ends[i];
    }
  }
  ends.resize(kept);
}

void HeldHits::add(const Hit& hit, std::string_view label) {
  if (leaders_.scope(hit.record) != leaders_.scope(record_)) release();
  const bool has_label = empty_ || hit.record != record_;
  const HeldHeader header{hit.record,
                          hit.start,
                          hit.end,
                          label.size(),
                          hit.pattern,
                          hit.distance,
                          static_cast<std::uint32_t>(hit.cigar.size()),
                          hit.reverse,
                          has_label};
  spool_.write({reinterpret_cast<const char*>(&header), sizeof header});
  spool_.write(hit.cigar);
  if (has_label) spool_.write(label);
  leaders_.lower(hit.pattern, hit.reverse, hit.record, hit.distance);
  record_ = hit.record;
  empty_ = false;
}

void HeldHits::release() {
  const auto read = [&](std::string& text, std::size_t size) {
    text.resize(size);
    spool_.read(text.data(), size);
  };
  HeldHeader header{};
  while (spool_.read(reinterpret_cast<char*>(&header), sizeof header) == sizeof header) {
    hit_ = {header.record,   header.start,        header.end,           header.pattern,
            header.distance, header.reverse != 0, std::move(hit_.cigar)};
    read(hit_.cigar, header.cigar_size);
    if (header.has_label != 0) read(label_, header.label_size);
    if (hit_.distance == leaders_.least(hit_.pattern, hit_.reverse, hit_.record))
      sink_(hit_, label_);
  }
  spool_.clear();
  empty_ = true;
}

}  // namespace warpcomb::approx
