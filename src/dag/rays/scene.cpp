#include "dag/rays/scene.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/memory/pinned_copy.hpp"

namespace warpcomb::dag {
namespace {

constexpr std::uint32_t kLevelsAtOnce = 128;
/// A level has too few columns to fill a GPU, and a ray meets its hits one after another.
constexpr std::uint32_t kRaysOfColumn = 4;

/// These are as in traverse.glsl.
struct Frontier {
  std::uint32_t size = 0;
  std::uint32_t height = 1;
  std::uint32_t depth = 1;
  std::uint32_t begin = 0;
  std::uint32_t level = 0;
};

struct Progress {
  static constexpr std::uint32_t kTinyWeight = 4;

  std::uint32_t faults = 0;
  Frontier frontiers[kLevelsAtOnce + 1];
};

/// Calls visit(node, its place in the piece) on all threads, for a piece of an array of U.
template <class U, class Visit>
void for_piece(Threads& threads, std::size_t at, std::size_t size, U* piece, const Visit& visit) {
  constexpr std::size_t kTask = 1 << 15;
  const std::size_t count = size / sizeof(U);
  threads.parallel_for(ceil_div(count, kTask), [&](std::size_t task) {
    for (std::size_t i = task * kTask; i < std::min(count, (task + 1) * kTask); ++i)
      visit(static_cast<Node>(at / sizeof(U) + i), piece[i]);
  });
}

/// Fills `to` with value_of(node) for so many nodes.
template <class U, class ValueOf>
void send_each(RayDevice& device, Threads& threads, const RayBuffer& to, std::size_t nodes,
               const ValueOf& value_of) {
  device.send(to, nodes * sizeof(U), sizeof(U), [&](std::size_t at, std::size_t size, void* piece) {
    for_piece(threads, at, size, static_cast<U*>(piece),
              [&](Node v, U& own) { own = value_of(v); });
  });
}

template <class U, class Take>
void receive_each(RayDevice& device, Threads& threads, const RayBuffer& from, std::size_t nodes,
                  const Take& take) {
  device.receive(from, nodes * sizeof(U), [&](std::size_t at, std::size_t size, const void* piece) {
    for_piece(threads, at, size, static_cast<const U*>(piece), take);
  });
}

}  // namespace

Scene::Scene(std::shared_ptr<RayDevice> device, const Adjacency& graph)
    : device_(std::move(device)), nodes_(graph.nodes), edges_(graph.edges), degrees_(graph.nodes) {
  const Columns columns(graph);
  columns_ = static_cast<std::uint32_t>(columns.owners.size());
  const std::uint64_t most = std::min<std::uint64_t>(
      device_->tree_limits().maxPrimitiveCount,
      device_->pipeline_limits().maxRayDispatchInvocationCount / kRaysOfColumn);
  if (std::max(edges_, columns_) > most) {
    throw Error(fmt::format("{} takes at most {} edges or nodes", device_->name(), most),
                Error::Kind::device);
  }
  if (edges_ != 0) build_trees(columns);
  for (std::uint32_t slot = 0; slot < edges_; ++slot) ++degrees_[graph.ends[slot]];
  // Every traversal begins with these, and none writes over them.
  std::vector<std::uint32_t> queue;
  for (std::uint32_t column = 0; column < columns_; ++column) {
    if (degrees_[columns.owners[column]] == 0) queue.push_back(column);
  }
  first_frontier_ = static_cast<std::uint32_t>(queue.size());
  queue.resize(columns_);
  keys_ = device_->allocate(nodes_ * sizeof(std::int64_t));
  waiting_ = device_->allocate(nodes_ * sizeof(std::uint32_t));
  placed_degrees_ = device_->place(degrees_.data(), nodes_ * sizeof degrees_[0]);
  levels_ = device_->allocate(nodes_ * sizeof(std::uint32_t));
  progress_ = device_->allocate(sizeof(Progress));
  arguments_ = {.scene = top_.address,
                .columns_of_node = keep(columns.of_node),
                .owners = keep(columns.owners),
                .slots = keep(columns.slots),
                .ends = keep({graph.ends, graph.ends + edges_}),
                .keys = keys_.address,
                .waiting = waiting_.address,
                .levels = levels_.address,
                .queue = keep(queue),
                .progress = progress_.address};
}

vk::DeviceAddress Scene::keep(const std::vector<std::uint32_t>& words) {
  return constants_.emplace_back(device_->place(words.data(), words.size() * sizeof words[0]))
      .address;
}

Scene::Tree Scene::build(vk::AccelerationStructureTypeKHR type,
                         const vk::AccelerationStructureGeometryKHR& shapes, std::uint32_t count) {
  const vk::raii::Device& device = device_->handle();
  vk::AccelerationStructureBuildGeometryInfoKHR job(
      type, vk::BuildAccelerationStructureFlagBitsKHR::ePreferFastTrace,
      vk::BuildAccelerationStructureModeKHR::eBuild, {}, {}, shapes);
  const vk::AccelerationStructureBuildSizesInfoKHR sizes =
      device.getAccelerationStructureBuildSizesKHR(vk::AccelerationStructureBuildTypeKHR::eDevice,
                                                   job, count);
  Tree tree{device_->allocate(sizes.accelerationStructureSize)};
  tree.handle = device.createAccelerationStructureKHR(
      {{}, *tree.memory.buffer, tree.memory.offset, sizes.accelerationStructureSize, type});
  const RayBuffer scratch = device_->allocate(sizes.buildScratchSize);
  job.dstAccelerationStructure = *tree.handle;
  job.scratchData = scratch.address;
  const vk::AccelerationStructureBuildRangeInfoKHR range(count);
  device_->submit([&](const vk::raii::CommandBuffer& commands) {
    commands.buildAccelerationStructuresKHR(job, &range);
  });
  tree.address = device.getAccelerationStructureAddressKHR({*tree.handle});
  return tree;
}

void Scene::build_trees(const Columns& columns) {
  constexpr std::size_t kEdgeBytes = kFloatsOfEdge * sizeof(float);
  const RayBuffer corners = device_->allocate(edges_ * kEdgeBytes);
  device_->send(corners, edges_ * kEdgeBytes, kEdgeBytes,
                [&](std::size_t at, std::size_t size, void* to) {
                  columns.write_triangles(static_cast<std::uint32_t>(at / kEdgeBytes),
                                          {static_cast<float*>(to), size / sizeof(float)});
                });
  const vk::AccelerationStructureGeometryTrianglesDataKHR triangles(
      vk::Format::eR32G32B32Sfloat, corners.address, 3 * sizeof(float), 3 * edges_ - 1,
      vk::IndexType::eNoneKHR);
  triangles_ = build(vk::AccelerationStructureTypeKHR::eBottomLevel,
                     {vk::GeometryTypeKHR::eTriangles, triangles}, edges_);
  vk::AccelerationStructureInstanceKHR instance({}, 0, 0xFF, 0, {}, triangles_.address);
  for (std::size_t axis = 0; axis < 3; ++axis) instance.transform.matrix[axis][axis] = 1;
  const RayBuffer placed = device_->place(&instance, sizeof instance);
  top_ = build(vk::AccelerationStructureTypeKHR::eTopLevel,
               {vk::GeometryTypeKHR::eInstances,
                vk::AccelerationStructureGeometryInstancesDataKHR(VK_FALSE, placed.address)},
               1);
}

vk::DeviceAddress Scene::send_weights(Threads& threads, const void* weights, std::size_t count,
                                      RayBuffer& buffer) {
  if (weights == nullptr) return 0;
  if (buffer.address == 0) buffer = device_->allocate(count * sizeof(std::int64_t));
  device_->send(buffer, count * sizeof(std::int64_t), 1,
                [&](std::size_t at, std::size_t size, void* to) {
                  copy_in_parallel(threads, static_cast<const std::byte*>(weights) + at, size, to);
                });
  return buffer.address;
}

// The frontiers stay on the device: each level's launch takes its size from the one before.
Traversed Scene::cast_levels(Threads& threads, std::uint32_t first_size) {
  constexpr std::uint32_t kReals = 1;
  const auto& pipeline = Pipeline<Arguments>::of(*device_, arguments_.kind == kReals);
  Progress progress;
  progress.frontiers[0].size = first_size;
  Frontier last = progress.frontiers[0];
  // Launches after the last level are empty, but not free.
  for (std::uint32_t count = arguments_.finds_via != 0 ? 1 : 16; last.size != 0;
       count = std::min(2 * count, kLevelsAtOnce)) {
    threads.poll();
    last.height = arguments_.finds_via != 0 ? 1 : kRaysOfColumn;
    std::ranges::fill(progress.frontiers, Frontier{.height = last.height});
    progress.frontiers[0] = last;
    device_->submit([&](const vk::raii::CommandBuffer& commands) {
      commands.updateBuffer<Progress>(*progress_.buffer, progress_.offset, progress);
      pipeline.bind(commands);
      for (arguments_.step = 0; arguments_.step < count; ++arguments_.step) {
        RayDevice::order(commands);
        pipeline.cast_indirectly(
            commands, arguments_,
            progress_.address + offsetof(Progress, frontiers) + arguments_.step * sizeof(Frontier));
      }
    });
    device_->receive(progress_, sizeof progress, &progress);
    last = *std::ranges::find(progress.frontiers, progress.frontiers + count, 0U, &Frontier::size);
  }
  check_hits(progress.faults);
  if ((progress.faults & Progress::kTinyWeight) != 0)
    throw Error("on vulkan a weight must be 0 or above 1e-291, since subnormal sums may be lost");
  return {last.level, last.begin != columns_, (progress.faults & kRayOverflow) != 0};
}

// Atomics cannot keep `via` together with the values. By now the queue holds every column.
void Scene::find_via(Threads& threads, Node* via) {
  arguments_.finds_via = 1;
  cast_levels(threads, columns_);
  receive_each<Node>(*device_, threads, waiting_, nodes_,
                     [&](Node v, Node complement) { via[v] = ~complement; });
}

Traversed Scene::traverse(Threads& threads, const AnyOperator& op) {
  arguments_.finds_via = 0;
  arguments_.kind = static_cast<std::uint32_t>(op.index());
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        arguments_.node_weights = send_weights(threads, typed.node_weights, nodes_, node_weights_);
        arguments_.edge_weights = send_weights(threads, typed.edge_weights, edges_, edge_weights_);
        const bool are_zeros = typed.origin == kEverywhere && !Operator<T>::kCounts;
        if (!are_zeros) {
          send_each<std::int64_t>(*device_, threads, keys_, nodes_, [&](Node v) {
            return key_of(typed.initial(v, degrees_[v] == 0));
          });
        }
        device_->submit([&](const vk::raii::CommandBuffer& commands) {
          if (are_zeros)
            commands.fillBuffer(*keys_.buffer, keys_.offset, nodes_ * sizeof(std::int64_t), 0);
          commands.copyBuffer(
              *placed_degrees_.buffer, *waiting_.buffer,
              vk::BufferCopy(placed_degrees_.offset, waiting_.offset, nodes_ * sizeof degrees_[0]));
        });
        const Traversed result = cast_levels(threads, first_frontier_);
        receive_each<std::int64_t>(*device_, threads, keys_, nodes_, [&](Node v, std::int64_t key) {
          typed.values[v] = value_of<T>(key);
        });
        receive_each<std::uint32_t>(*device_, threads, levels_, nodes_,
                                    [&](Node v, std::uint32_t level) { typed.levels[v] = level; });
        if (typed.via != nullptr && !result.has_cycle) find_via(threads, typed.via);
        return result;
      },
      op);
}

void Scene::check_hits(std::uint32_t faults) const {
  if ((faults & kWrongHits) != 0)
    throw Error(device_->name() + " gave rays other hits than their edges", Error::Kind::device);
}

}  // namespace warpcomb::dag
