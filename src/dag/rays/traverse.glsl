// One level of a traversal, as the three stages of a ray-tracing pipeline: rays up each column
// of the frontier, and the operator at each of their hits. It repeats common/operators.hpp.
#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_atomic_int64 : require

const uint kReals = 1;
const uint kCounts = 2;
const uint kOverflow = 1;
const uint kWrongHits = 2;
const uint kTinyWeight = 4;
const int64_t kMin = int64_t(0x8000000000000000ul);
const int64_t kMax = 0x7fffffffffffffffl;
const int64_t kInfinity = 0x7ff0000000000000l;

// Its first three words are the size of the launch.
struct Frontier {
  uint size;
  uint height;
  uint depth;
  uint begin;
  uint level;
};

layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(buffer_reference, std430, buffer_reference_align = 8) buffer Values { int64_t at[]; };
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Progress {
  uint faults;
  Frontier frontiers[];
};

layout(push_constant, std430) uniform Arguments {
  uvec2 scene;
  Words columns_of_node;
  Words owners;
  Words slots;
  Words ends;
  Values node_weights;
  Values edge_weights;
  Values keys;
  Words waiting;
  Words levels;
  Words queue;
  Progress progress;
  uint kind;
  uint step;
  // A last launch has all the columns. It leaves in `waiting` the complement of each node's `via`.
  uint finds_via;
};

struct Ray {
  uint first_slot;
  uint edges;
  uint claimed;  // A bit for each edge.
};

void report(uint fault) { atomicOr(progress.faults, fault); }

// Between a value's bits and its key, either way.
int64_t flip(int64_t bits) { return kind == kReals && bits < 0 ? bits ^ kMax : bits; }

int64_t pass(int64_t value, Values weights, uint at) {
  if (uint64_t(weights) == 0 || value == (kind == kReals ? kInfinity | kMin : kMin)) return value;
  const int64_t weight = weights.at[at];
  if (HAS_DOUBLES == 0) {
    const int64_t sum = value + weight;
    if (((value ^ sum) & (weight ^ sum)) < 0 || sum == kMin) report(kOverflow);
    return sum;
  }
#if HAS_DOUBLES
  // Vulkan may flush subnormal numbers. No sum of weights above 2^-970 is one.
  if ((weight & kMax) != 0 && (weight & kMax) < int64_t(53) << 52) report(kTinyWeight);
  precise double real = int64BitsToDouble(value) + int64BitsToDouble(weight);
  const int64_t sum = doubleBitsToInt64(real);
  if ((sum & kInfinity) == kInfinity || (weight & kInfinity) == kInfinity) report(kOverflow);
  return (sum & kMax) == 0 ? 0 : sum;
#else
  return 0;
#endif
}

#if defined(RGEN)
layout(location = 0) rayPayloadEXT Ray ray;

void enqueue(uint node) {
  const uint first = columns_of_node.at[node];
  const uint count = columns_of_node.at[node + 1] - first;
  const uint at = progress.frontiers[step].begin + gl_LaunchSizeEXT.x +
                  atomicAdd(progress.frontiers[step + 1].size, count);
  for (uint i = 0; i < count; ++i) queue.at[at + i] = first + i;
}

void apply(uint node, int64_t finish, uint slot) {
  const uint target = ends.at[slot];
  const int64_t candidate = pass(finish, edge_weights, slot);
  if (finds_via != 0) {
    if (flip(candidate) == keys.at[target]) atomicMax(waiting.at[target], ~node);
    return;
  }
  if (kind == kCounts) {
    const uint64_t former = uint64_t(atomicAdd(keys.at[target], candidate));
    if (former + uint64_t(candidate) < former) report(kOverflow);
  } else {
    atomicMax(keys.at[target], flip(candidate));
  }
  if (atomicAdd(waiting.at[target], 0xFFFFFFFFu) == 1) enqueue(target);
}

void main() {
  const uint begin = progress.frontiers[step].begin;
  if (gl_LaunchIDEXT.xy == uvec2(0)) {
    progress.frontiers[step + 1].begin = begin + gl_LaunchSizeEXT.x;
    progress.frontiers[step + 1].level = progress.frontiers[step].level + 1;
  }
  const uint column = queue.at[begin + gl_LaunchIDEXT.x];
  const uint node = owners.at[column];
  if (finds_via == 0 && gl_LaunchIDEXT.y == 0 && column == columns_of_node.at[node])
    levels.at[node] = progress.frontiers[step].level;
  // The launch's rows share the column: each casts through a stretch of it.
  const uint height = slots.at[column + 1] - slots.at[column];
  const uint below = height * gl_LaunchIDEXT.y / gl_LaunchSizeEXT.y;
  const uint edges = height * (gl_LaunchIDEXT.y + 1) / gl_LaunchSizeEXT.y - below;
  const int64_t finish = pass(flip(keys.at[node]), node_weights, node);
  ray = Ray(slots.at[column] + below, edges, 0);
  if (edges == 0) return;
  const vec3 foot = vec3(8 * (column & 0x3FFF) + 1, 8 * (column >> 14) + 1, 0);
  traceRayEXT(accelerationStructureEXT(scene), gl_RayFlagsSkipClosestHitShaderEXT, 0xFF, 0, 0, 0,
              foot, float(below) + 0.5, vec3(0, 0, 1), float(below + edges) + 0.5, 0);
  if (uint(bitCount(ray.claimed)) != edges) report(kWrongHits);
  for (uint left = ray.claimed; left != 0; left &= left - 1)
    apply(node, finish, ray.first_slot + findLSB(left));
}

#elif defined(RAHIT)
layout(location = 0) rayPayloadInEXT Ray ray;

// A driver may report one triangle twice, so a hit only claims its edge. Ignoring the hit lets the
// ray go on.
void main() {
  const uint edge = uint(gl_PrimitiveID) - ray.first_slot;
  if (edge >= ray.edges) {
    report(kWrongHits);
  } else {
    ray.claimed |= 1u << edge;
  }
  ignoreIntersectionEXT;
}

#else
layout(location = 0) rayPayloadInEXT Ray ray;

void main() {}
#endif
