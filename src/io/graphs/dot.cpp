// Reads Graphviz's DOT, with its own parser, cgraph.
#include <fmt/format.h>
#include <graphviz/cgraph.h>
#include <strings.h>

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "core/memory/caps.hpp"
#include "core/messages.hpp"
#include "io/graphs/dot_text.hpp"

namespace warpcomb::io {
namespace {

using Graph = std::unique_ptr<Agraph_t, decltype(&agclose)>;

/// cgraph's parser and its errors are global.
std::mutex parser_mutex;
std::string complaint;

/// cgraph crashes if an allocation fails, so its text ends early unless there is room for the worst
/// that the next piece can ask: its own objects, the implied edges, and a new attribute for all.
struct GuardedText {
  static ssize_t read(void* cookie, char* to, std::size_t size) {
    constexpr std::size_t kPiece = 16384;         // What stdio and the lexer read ahead.
    constexpr std::size_t kBytesPerLetter = 768;  // "{}" makes a subgraph, with its dictionaries.
    constexpr std::size_t kBytesPerEdge = 320;    // With its record and its attributes.
    auto& self = *static_cast<GuardedText*>(cookie);
    const std::size_t worst = kBytesPerLetter * std::min(kPiece, self.text.size()) +
                              kBytesPerEdge * self.implied_edges + 2 * self.given;
    self.is_cut = self.is_cut || !can_map(worst);
    const std::size_t count = self.is_cut ? 0 : self.text.copy(to, size, self.given);
    self.given += count;
    return static_cast<ssize_t>(count);
  }

  std::string text;
  std::size_t implied_edges = 0;
  std::size_t given = 0;
  bool is_cut = false;
};

Graph parse(GraphBuilder& builder) {
  GuardedText source{read_all(builder.input, 10)};
  source.implied_edges = check_dot_limits(builder, source.text);
  // Older versions go on counting lines from the file before, unless a directive says otherwise.
  source.text = "# 1\n" + fit_for_cgraph(source.text);
  // Even to report that the text has ended, cgraph needs its buffers.
  constexpr std::size_t kBufferBytes = std::size_t{1} << 20;
  if (!can_map(kBufferBytes)) throw std::bad_alloc();
  const std::unique_ptr<FILE, int (*)(FILE*)> stream(
      fopencookie(&source, "r", {GuardedText::read, nullptr, nullptr, nullptr}), std::fclose);
  if (!stream) throw std::bad_alloc();
  complaint.clear();
  const agusererrf former = agseterrf([](char* piece) {
    complaint += piece;
    return 0;
  });
  agreseterrors();
  Graph graph(agread(stream.get(), nullptr), agclose);
  // Reading on to the end also leaves nothing in the parser for the next file.
  std::size_t others = 0;
  while (graph && Graph(agread(stream.get(), nullptr), agclose)) ++others;
  agseterrf(former);
  if (source.is_cut) throw std::bad_alloc();
  // It can return a graph that was cut off. A warning is a name that it split in two.
  if (agerrors() != 0 || !complaint.empty()) {
    const std::size_t begin = std::min(complaint.find(": ") + 2, complaint.size());
    builder.fail("{}",
                 complaint.substr(begin, std::min<std::size_t>(complaint.find('\n') - begin, 200)));
  }
  if (!graph) builder.fail("there is no graph");
  if (others != 0) builder.fail("there are {} graphs: give one", others + 1);
  if (agisdirected(graph.get()) == 0)
    builder.fail("this graph has no directions: it must be a digraph");
  return graph;
}

/// The attributes that have a name, in any case.
class Attribute {
 public:
  /// One that is `given` must be there, unless it is "none".
  Attribute(const GraphBuilder& builder, Agraph_t* graph, int kind, const std::string& given,
            const char* usual) {
    if (given == "none") return;
    std::string others;
    for (Agsym_t* each = nullptr; (each = agnxtattr(graph, kind, each)) != nullptr;) {
      if (strcasecmp(each->name, given.empty() ? usual : given.c_str()) == 0)
        symbols_.push_back(each);
      others += (others.empty() ? ", only " : ", ") + quote(each->name);
    }
    if (symbols_.empty() && !given.empty())
      builder.fail("no {} has the attribute {}{}", kind == AGNODE ? "node" : "edge", quote(given),
                   others);
  }

  /// A value of the object's own comes before a default.
  [[nodiscard]] std::string_view of(void* object) const {
    std::string_view found;
    for (Agsym_t* symbol : symbols_) {
      const std::string_view value = agxget(object, symbol);
      if (!value.empty() && (found.empty() || value != symbol->defval)) found = value;
    }
    return trim(found.substr(found.starts_with(kPercentGuard) ? 1 : 0));
  }

 private:
  std::vector<Agsym_t*> symbols_;
};

/// As it is drawn: Graphviz keeps both backslashes of a pair, and shows one.
std::string as_drawn(std::string_view name) {
  std::string drawn;
  for (std::size_t at = name.starts_with(kPercentGuard) ? 1 : 0; at < name.size(); ++at) {
    drawn += name[at];
    at += name.substr(at).starts_with("\\\\") ? 1 : 0;
  }
  return drawn;
}

using Numbers = std::unordered_map<Agnode_t*, dag::Node>;

/// To Graphviz, weight, style=invis and dir=back only steer the drawing.
void add_edges(GraphBuilder& builder, Agraph_t* graph, const std::vector<Agedge_t*>& edges,
               Numbers& numbers) {
  const GraphOptions& options = builder.options;
  const Attribute weight(builder, graph, AGEDGE, options.edge_weight, "weight");
  const Attribute style(builder, graph, AGEDGE, "", "style");
  const Attribute direction(builder, graph, AGEDGE, "", "dir");
  std::size_t invisible = 0;
  std::size_t backward = 0;
  for (Agedge_t* edge : edges) {
    const bool is_invisible = contains(style.of(edge), "invis");
    const bool is_backward = direction.of(edge) == "back";
    invisible += is_invisible ? 1 : 0;
    backward += is_backward ? 1 : 0;
    if (is_invisible && options.is_as_drawn) continue;
    const bool turns = is_backward && options.is_as_drawn;
    builder.add_edge(numbers[turns ? aghead(edge) : agtail(edge)],
                     numbers[turns ? agtail(edge) : aghead(edge)]);
    builder.weigh_last_edge(weight.of(edge));
  }
  std::vector<std::string>& remarks = builder.file.layout.remarks;
  if (invisible != 0 && !options.is_as_drawn)
    remarks.push_back(
        fmt::format("{} of {} edges have style=invis, and may be for layout: they count, unless "
                    "you say --as-drawn",
                    invisible, edges.size()));
  if (backward != 0 && !options.is_as_drawn)
    remarks.push_back(
        fmt::format("{} of {} edges have dir=back: they run as written, unless you say --as-drawn",
                    backward, edges.size()));
  const auto has = [graph](std::string name) {
    return agattr(graph, AGEDGE, name.data(), nullptr) != nullptr;
  };
  const bool may_steer = options.edge_weight.empty() && builder.wants_weights() && has("weight");
  constexpr std::string_view kAdvice =
      "Graphviz's weight may be for layout: --edge-weight none makes each edge 1";
  const std::size_t told = remarks.size();
  builder.tell_of_missing_weights(may_steer ? "; " + std::string(kAdvice) : "");
  if (may_steer && remarks.size() == told && (invisible != 0 || has("minlen") || has("constraint")))
    remarks.emplace_back(kAdvice);
}

}  // namespace

void read_dot(GraphBuilder& builder) {
  const std::scoped_lock lock(parser_mutex);
  const Graph graph = parse(builder);
  const Attribute node_weight(builder, graph.get(), AGNODE, builder.options.node_weight, "weight");
  const Attribute id(builder, graph.get(), AGNODE, builder.options.id, "");
  const Attribute label(builder, graph.get(), AGNODE, "", "label");
  const auto text_of = [](const Attribute& attribute, Agnode_t* node) {
    return attribute.of(node) == "\\N" ? "" : as_drawn(attribute.of(node));
  };
  Numbers numbers;
  std::vector<Agedge_t*> edges;
  GraphFile& file = builder.file;
  for (Agnode_t* node = agfstnode(graph.get()); node != nullptr;
       node = agnxtnode(graph.get(), node)) {
    const std::string own = as_drawn(agnameof(node));
    std::string name = text_of(id, node).empty() ? own : text_of(id, node);
    while (file.names.find(name)) name += "@" + own;
    builder.weigh_node(numbers[node] = file.names.number(name), node_weight.of(node));
    if (const std::string text = text_of(label, node); !text.empty()) {
      file.labels.resize(file.names.size());
      file.labels.back() = text;
    }
    for (Agedge_t* edge = agfstout(graph.get(), node); edge != nullptr;
         edge = agnxtout(graph.get(), edge))
      edges.push_back(edge);
  }
  if (!file.labels.empty()) file.labels.resize(file.names.size());
  std::ranges::sort(edges, {}, [](Agedge_t* edge) { return std::uint64_t{AGSEQ(edge)}; });
  add_edges(builder, graph.get(), edges, numbers);
  const Attribute duration(builder, graph.get(), AGNODE, "", "duration");
  if (builder.wants_weights() && builder.options.node_weight.empty() &&
      std::ranges::any_of(numbers,
                          [&](const auto& each) { return !duration.of(each.first).empty(); }))
    file.layout.remarks.emplace_back(
        "the nodes' durations are not used; --node-weight duration takes them");
}

}  // namespace warpcomb::io
