// The engine for rows in other processes: it sends them each step, and merges their replies.
#include <algorithm>
#include <numeric>

#include "cluster/engine.hpp"
#include "cluster/shards/messages.hpp"

namespace warpcomb::cluster {
namespace {

// Their addresses stand for the data that the shards hold.
template <class T>
const T kRemoteValues{};
template <class T>
const T kRemoteWeights{};

template <class T>
bool is_remote(const Rows<T>& rows) {
  return rows.data == &kRemoteValues<T> || rows.data == &kRemoteWeights<T>;
}

template <class T>
class ShardEngine final : public OnHost<Engine<T>> {
 public:
  ShardEngine(Context::State& context, const Shards& shards)
      : OnHost<Engine<T>>(context, false), shards_(shards), local_(cpu_engine<T>(context)) {
    std::partial_sum(shards.rows.begin(), shards.rows.end(), std::back_inserter(firsts_));
  }

  std::vector<Tally> tally(std::uint64_t rows, std::uint64_t columns,
                           const Step<T>& step) override {
    if (const auto* find = std::get_if<FindUnusable<T>>(&step); find && is_remote(find->rows))
      return merge(begin(Task::find_unusable, find->rows), columns, true);
    if (const auto* add = std::get_if<AddMoments<T>>(&step); add && is_remote(add->rows)) {
      Message request = begin(Task::add_moments, add->rows);
      put(request, add->shift, columns);
      put(request, add->scale, columns);
      return merge(request, columns, false);
    }
    if (const auto* draw = std::get_if<DrawRow<T>>(&step); draw && is_remote(draw->rows)) {
      draw_rows(*draw);
    } else if (const auto* gather = std::get_if<Gather<T>>(&step);
               gather && is_remote(gather->from)) {
      gather_rows(*gather, rows);
    } else {
      return local_->tally(rows, columns, step);
    }
    return {columns, Tally::empty()};
  }

  void run(const Pass<T>& pass, double* sums) override {
    if (!is_remote(pass.rows)) return local_->run(pass, sums);
    Message request = begin(Task::pass, pass.rows);
    const PassRequest<T> head{pass.job,       pass.metric.kernel, pass.metric.gamma,
                              pass.fuzzifier, pass.negligible,    pass.targets.count};
    put(request, &head);
    put(request, pass.metric.shift, round_up(pass.rows.columns, 4U));
    put(request, pass.metric.scale, round_up(pass.rows.columns, 4U));
    put(request, pass.targets.data, pass.targets.count * pass.rows.columns);
    std::fill_n(sums, pass.sum_count(), 0);
    for (const Message& reply : ask(std::vector(count(), request))) {
      for (std::size_t at = 0;
           const double sum : MessageReader(reply).take<double>(pass.sum_count()))
        sums[at++] += sum;
    }
  }

 private:
  [[nodiscard]] std::size_t count() const { return shards_.rows.size(); }

  static Message begin(Task task, const Rows<T>& rows) {
    Message message;
    const Request head{task, rows.data == &kRemoteWeights<T>, rows.weight_scale};
    put(message, &head);
    return message;
  }

  [[nodiscard]] std::vector<Message> ask(const std::vector<Message>& requests) const {
    std::vector<Message> replies = shards_.ask(requests);
    check_size("the shards' replies", replies.size(), count());
    return replies;
  }

  std::vector<Tally> merge(const Message& request, std::uint64_t columns, bool sees_rows) {
    std::vector<Tally> total(columns, Tally::empty());
    for (std::size_t i = 0; const Message& reply : ask(std::vector(count(), request))) {
      for (std::size_t j = 0; Tally part : MessageReader(reply).take<Tally>(columns)) {
        part.low += sees_rows ? static_cast<double>(firsts_[i]) : 0;
        total[j++].merge(part);
      }
      ++i;
    }
    return total;
  }

  /// A row's chance depends on the shares before it, so a first round only adds those up.
  void draw_rows(const DrawRow<T>& step) {
    const auto request = [&](std::size_t i, const std::vector<double>& before) {
      Message message = begin(Task::draw_rows, step.rows);
      const DrawRequest head{step.size, step.seed, firsts_[i], step.rows.count};
      put(message, &head);
      put(message, step.mean, step.rows.columns);
      put(message, step.scale, step.rows.columns);
      put(message, before.data(), before.size());
      return message;
    };
    std::vector<Message> requests(count());
    for (std::size_t i = 0; i < count(); ++i) requests[i] = request(i, {});
    std::vector<double> totals(step.size);
    for (std::size_t i = 0; const Message& reply : ask(requests)) {
      requests[i] = request(i, totals);
      for (std::size_t k = 0; const Drawn& each : MessageReader(reply).take<Drawn>(step.size))
        totals[k++] += each.total;
      ++i;
    }
    std::fill_n(step.drawn, step.size, Drawn{});
    for (const Message& reply : ask(requests)) {
      for (std::size_t k = 0; const Drawn& each : MessageReader(reply).take<Drawn>(step.size)) {
        if (each.weight != 0) step.drawn[k] = {each.row, each.weight * (totals[k] / each.total)};
        ++k;
      }
    }
  }

  void gather_rows(const Gather<T>& step, std::uint64_t rows) {
    std::vector<Message> requests(count());
    std::vector<std::vector<std::uint64_t>> places(count());
    for (std::uint64_t at = 0; at < rows; ++at) {
      const auto i = static_cast<std::size_t>(std::ranges::upper_bound(firsts_, step.rows[at]) -
                                              firsts_.begin() - 1);
      if (requests[i].empty()) requests[i] = begin(Task::gather, step.from);
      const std::uint64_t row = step.rows[at] - firsts_[i];
      put(requests[i], &row);
      places[i].push_back(at);
    }
    for (std::size_t i = 0; const Message& reply : ask(requests)) {
      MessageReader reader(reply);
      for (const std::uint64_t at : places[i++]) {
        const std::vector<T> row = reader.take<T>(step.from.columns);
        for (std::uint64_t j = 0; j < step.width; ++j)
          step.to[at * step.width + j] = row[step.columns == nullptr ? j : step.columns[j]];
      }
    }
  }

  const Shards& shards_;
  std::unique_ptr<Engine<T>> local_;
  std::vector<std::uint64_t> firsts_{0};
};

}  // namespace

template <class T>
Held<T> rows_of(const Shards& shards) {
  return {{.data = &kRemoteValues<T>,
           .count = std::reduce(shards.rows.begin(), shards.rows.end()),
           .columns = static_cast<std::uint32_t>(shards.columns),
           .weights = shards.has_weights ? &kRemoteWeights<T> : nullptr}};
}

template <class T>
std::unique_ptr<Engine<T>> shard_engine(Context::State& context, const Shards& shards) {
  return std::make_unique<ShardEngine<T>>(context, shards);
}

#define WARPCOMB_DEFINE(T)                 \
  template Held<T> rows_of(const Shards&); \
  template std::unique_ptr<Engine<T>> shard_engine(Context::State&, const Shards&);
WARPCOMB_DEFINE(float)
WARPCOMB_DEFINE(double)

}  // namespace warpcomb::cluster
