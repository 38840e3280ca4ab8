// A shard's side of a fit whose rows lie in many places.
#include <algorithm>

#include "cluster/cluster.hpp"
#include "cluster/shards/messages.hpp"

namespace warpcomb::cluster {
namespace {

template <class U>
Message reply_with(const std::vector<U>& values) {
  Message reply;
  put(reply, values.data(), values.size());
  return reply;
}

template <class U>
Array<U> take_placed(Workspace& engine, MessageReader& reader, std::size_t count) {
  return engine.place<U>(reader.take<U>(count));
}

template <class T>
Message draw_rows(Engine<T>& engine, const Rows<T>& rows, MessageReader& reader) {
  const auto head = reader.take<DrawRequest>();
  const Array<double> mean = take_placed<double>(engine, reader, rows.columns);
  const Array<double> scale = take_placed<double>(engine, reader, rows.columns);
  std::vector<double> before = reader.take_rest<double>();
  before.resize(head.size);
  const Array<Drawn> drawn = engine.template make<Drawn>(head.size);
  engine.apply(head.size, 1,
               DrawRow<T>{rows, mean.get(), scale.get(), head.size, head.seed, drawn.get(),
                          head.first, head.all, engine.template place<double>(before).get()});
  return reply_with(engine.fetch(drawn.get(), head.size));
}

template <class T>
Message run_pass(Engine<T>& engine, const Rows<T>& rows, MessageReader& reader) {
  const auto head = reader.take<PassRequest<T>>();
  const Array<T> shift = take_placed<T>(engine, reader, round_up(rows.columns, 4U));
  const Array<T> scale = take_placed<T>(engine, reader, round_up(rows.columns, 4U));
  const Array<T> centres = take_placed<T>(engine, reader, head.targets * rows.columns);
  const Pass<T> pass{.job = head.job,
                     .metric = {head.kernel, shift.get(), scale.get(), head.gamma},
                     .rows = rows,
                     .targets = {centres.get(), head.targets, rows.columns},
                     .fuzzifier = head.fuzzifier,
                     .negligible = head.negligible};
  const Array<double> sums = engine.template make<double>(pass.sum_count());
  engine.run(pass, sums.get());
  return reply_with(engine.fetch(sums.get(), pass.sum_count()));
}

template <class T>
Message answer_on(Engine<T>& engine, const Points<T>& points, MessageReader reader) {
  const auto head = reader.take<Request>();
  const Points<T> weights{
      .data = points.weights, .rows = points.rows, .columns = 1, .device = points.device};
  Held<T> rows = bring(engine, head.is_of_weights ? weights : points, {0, points.rows}, false);
  rows.weight_scale = static_cast<T>(head.weight_scale);
  if (head.task == Task::pass) return run_pass(engine, rows, reader);
  if (head.task == Task::draw_rows) return draw_rows(engine, rows, reader);
  if (head.task == Task::find_unusable)
    return reply_with(engine.tally(rows.count, rows.columns, FindUnusable<T>{rows}));
  if (head.task == Task::add_moments) {
    const Array<double> shift = take_placed<double>(engine, reader, rows.columns);
    const Array<double> scale = take_placed<double>(engine, reader, rows.columns);
    return reply_with(
        engine.tally(rows.count, rows.columns, AddMoments<T>{rows, shift.get(), scale.get()}));
  }
  const std::vector<std::uint64_t> wanted = reader.take_rest<std::uint64_t>();
  if (wanted.empty() || std::ranges::max(wanted) >= rows.count)
    throw Error("a shard has fewer rows than the fit was told");
  return reply_with(engine.fetch(engine.gather(rows, wanted).get(), wanted.size() * rows.columns));
}

}  // namespace

template <class T>
Message answer(Context& context, const Points<T>& points, const Message& request) {
  if (request.empty()) return {};
  check_layout(points);
  return on_best_engine(context.state(), points, Method::automatic, 1, [&](Engine<T>& engine) {
    return answer_on(engine, points, MessageReader(request));
  });
}

template Message answer(Context&, const Points<float>&, const Message&);
template Message answer(Context&, const Points<double>&, const Message&);

}  // namespace warpcomb::cluster
