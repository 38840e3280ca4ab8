#include "approx/hits/selection.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace warpcomb::approx {

void Minima::select(std::vector<End>& ends, std::uint64_t origin) {
  std::size_t kept = 0;
  for (End end : ends) {
    Slope& slope = slopes[end.query];
    slope = slope.then(end, origin);
    end.ties = slope.ties;
    if (slope.is_hit(keeps_exact_)) ends[kept++] = end;
  }
  ends.resize(kept);
}

std::uint64_t Minima::open_ends(std::uint64_t position) const {
  std::uint64_t most = 0;
  for (const Slope& latest : slopes) {
    if (latest.fell && !latest.rises && latest.position + 1 == position)
      most = std::max<std::uint64_t>(most, latest.ties + 1);
  }
  return most;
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

void HitOrder::add(const Hit& hit, std::string_view label) {
  release(hit.record, minus_or_zero(hit.end, slack_));
  if (waiting_.empty()) label_ = label;
  const auto key = [](const Hit& each) { return std::tuple(each.end, each.pattern, each.reverse); };
  waiting_.insert(std::ranges::upper_bound(waiting_, key(hit), {}, key), hit);
}

void HitOrder::release(std::uint64_t record, std::uint64_t end) {
  for (;
       !waiting_.empty() && std::pair(waiting_[0].record, waiting_[0].end) < std::pair(record, end);
       waiting_.pop_front())
    sink_(waiting_.front(), label_);
}

void keep_best(std::vector<Hit>& hits, Report report) {
  if (report != Report::best && report != Report::best_overall) return;
  const bool is_local = report == Report::best;
  const auto group_of = [is_local](const Hit& hit) {
    return std::tuple(is_local ? hit.record : 0, hit.pattern, is_local && hit.reverse);
  };
  std::map<decltype(group_of({})), std::uint32_t> least;
  for (const Hit& hit : hits) {
    std::uint32_t& distance = least.try_emplace(group_of(hit), hit.distance).first->second;
    distance = std::min(distance, hit.distance);
  }
  std::erase_if(hits, [&](const Hit& hit) { return hit.distance != least[group_of(hit)]; });
}

}  // namespace warpcomb::approx
