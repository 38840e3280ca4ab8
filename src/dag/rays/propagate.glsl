// One level of the general sweep, as the three stages of a ray-tracing pipeline. A node casts a ray
// through each column of its edges, and the hits say what it pulls. It then takes them in order, so
// that sums of floats repeat. It repeats common/propagation.hpp.
#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require

const uint kIntegers = 0;
const uint kDoubles = 1;
const uint kSum = 0;
const uint kMax = 1;
const uint kMin = 2;
const uint kPlus = 0;
const uint kOverflow = 1;
const uint kWrongHits = 2;

layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(buffer_reference, std430, buffer_reference_align = 8) buffer Integers { int64_t at[]; };
#if HAS_DOUBLES
layout(buffer_reference, std430, buffer_reference_align = 8) buffer Doubles { double at[]; };
#endif
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Floats { float at[]; };

layout(push_constant, std430) uniform Arguments {
  uvec2 scene;
  Words columns_of_node;
  Words slots;
  Words ends;
  Words order;
  Words faults;
  uint64_t weights;
  uint64_t rows;  // Each begins as its node's own values.
  uint first;     // The level's first position.
  uint width;
  uint type;
  uint combine;
  uint along;
};

struct Ray {
  uint first_slot;
  uint edges;
  uint claimed;  // A bit for each edge.
};

void report(uint fault) { atomicOr(faults.at[0], fault); }

#if defined(RGEN)
layout(location = 0) rayPayloadEXT Ray ray;

int64_t plus(int64_t a, int64_t b) {
  const int64_t sum = a + b;
  if (((a ^ sum) & (b ^ sum)) < 0) report(kOverflow);
  return sum;
}

int64_t times(int64_t a, int64_t b) {
  const int64_t product = a * b;
  if (b == -1 ? a != 0 && product == a : b != 0 && product / b != a) report(kOverflow);
  return product;
}

#define PULL_REALS(Row, Real)                                                               \
  for (uint i = 0; i < width; ++i) {                                                        \
    precise Real value = Row(from).at[i];                                                   \
    if (weights != 0)                                                                       \
      value = along == kPlus ? value + Row(weights).at[slot] : value * Row(weights).at[slot]; \
    const Real held = Row(to).at[i];                                                        \
    precise Real sum = held + value;                                                        \
    const bool wins = combine == kMax ? value > held : value < held;                        \
    Row(to).at[i] = combine == kSum ? sum : wins ? value : held;                            \
  }

void pull(uint node, uint slot) {
  const uint64_t row_bytes = uint64_t(width) * (type <= kDoubles ? 8 : 4);
  const uint64_t from = rows + row_bytes * ends.at[slot];
  const uint64_t to = rows + row_bytes * node;
#if HAS_DOUBLES
  PULL_REALS(Doubles, double)
#else
  if (type != kIntegers) PULL_REALS(Floats, float)
#endif
  for (uint i = 0; i < width && type == kIntegers; ++i) {
    int64_t value = Integers(from).at[i];
    if (weights != 0) {
      const int64_t weight = Integers(weights).at[slot];
      value = along == kPlus ? plus(value, weight) : times(value, weight);
    }
    const int64_t held = Integers(to).at[i];
    Integers(to).at[i] = combine == kSum   ? plus(held, value)
                         : combine == kMax ? max(held, value)
                         : combine == kMin ? min(held, value)
                                           : held | value;
  }
}

void main() {
  const uint at = first + gl_LaunchIDEXT.x;
  for (uint column = columns_of_node.at[at]; column < columns_of_node.at[at + 1]; ++column) {
    ray = Ray(slots.at[column], slots.at[column + 1] - slots.at[column], 0);
    if (ray.edges == 0) return;
    const vec3 foot = vec3(8 * (column & 0x3FFF) + 1, 8 * (column >> 14) + 1, 0);
    traceRayEXT(accelerationStructureEXT(scene), gl_RayFlagsSkipClosestHitShaderEXT, 0xFF, 0, 0, 0,
                foot, 0.0, vec3(0, 0, 1), float(ray.edges) + 0.5, 0);
    if (uint(bitCount(ray.claimed)) != ray.edges) report(kWrongHits);
    for (uint hits = ray.claimed; hits != 0; hits &= hits - 1)
      pull(order.at[at], ray.first_slot + findLSB(hits));
  }
}

#elif defined(RAHIT)
layout(location = 0) rayPayloadInEXT Ray ray;

// Ignoring the hit lets the ray go on.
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
