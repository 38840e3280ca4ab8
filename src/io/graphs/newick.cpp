// Extended Newick. It keeps its own stack, so a tree may be of any depth.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/messages.hpp"
#include "io/graphs/builder.hpp"

namespace warpcomb::io {
namespace {

bool wants_inheritance(const GraphBuilder& builder) {
  return builder.options.edge_weight == "inheritance";
}

class NewickReader : Scanner {
 public:
  explicit NewickReader(GraphBuilder& builder) : Scanner(builder, wants_inheritance(builder)) {}

  void read() {
    if (peek() == '#') builder_.fail("this is NEXUS: save its tree alone, as Newick");
    if (peek() == '\0') return;
    std::vector<std::size_t> open;
    for (std::size_t mention = mention_in(open);;) {
      while (take('(')) {
        open.push_back(mention);
        mention = mention_in(open);
      }
      for (read_label(mentions_[mention]); !open.empty() && take(')'); open.pop_back())
        read_label(mentions_[open.back()]);
      if (open.empty()) break;
      if (!take(',')) fail("',' or ')'");
      mention = mention_in(open);
    }
    if (!take(';') && peek() != '\0') fail("';'");
    // SNaQ adds its score.
    if (peek() == '-' && text_.compare(at_, 8, "-Ploglik") == 0) skip_to(text_.find('\n', at_));
    if (peek() != '\0') builder_.fail("there is more than one tree: give one");
    build();
    complete_inheritance();
    builder_.tell_of_missing_weights();
  }

 private:
  /// A hybrid node is mentioned once under each of its parents.
  struct Mention {
    std::size_t parent;
    std::uint64_t line = 0;
    std::string label{};
    std::string tag{};
    std::string mark{};
    std::string length{};
    double inheritance = NAN;
    bool has_children = false;
    dag::Node node = 0;
  };

  std::size_t mention_in(const std::vector<std::size_t>& open) {
    check_growth(builder_.input.name(), mentions_.size(), sizeof(Mention));
    if (!open.empty()) mentions_[open.back()].has_children = true;
    mentions_.push_back({open.empty() ? 0 : open.back()});
    return mentions_.size() - 1;
  }

  /// Passes over blanks and comments. The end is a zero.
  char peek() {
    while (skip_to(text_.find_first_not_of(" \t\r\n", at_)), text_[at_] == '[') {
      const std::size_t end = text_.find(']', at_);
      if (end == npos) builder_.fail("a comment is opened and not closed");
      skip_to(end + 1);
    }
    return text_[at_];
  }

  bool take(char wanted) {
    const bool is_there = peek() == wanted;
    at_ += is_there ? 1 : 0;
    return is_there;
  }

  std::string read_word() {
    peek();
    const std::size_t end = std::min(text_.find_first_of("(),:;[\r\n", at_), text_.size());
    const std::size_t begin = std::exchange(at_, end);
    return std::string(trim(std::string_view(text_).substr(begin, end - begin)));
  }

  void read_label(Mention& mention) {
    const std::size_t first = at_;
    const char mark_of_quote = peek() == '"' ? '"' : '\'';
    for (bool is_first = true; text_[at_] == mark_of_quote; is_first = false) {
      const std::size_t end = text_.find(mark_of_quote, at_ + 1);
      if (end == npos) builder_.fail("a quote is opened and not closed");
      // A doubled quote stands for one.
      const std::size_t begin = is_first ? at_ + 1 : at_;
      mention.label += text_.substr(begin, end - begin);
      skip_to(end + 1);
    }
    const std::string word = read_word();
    const std::size_t mark = std::min(word.find('#'), word.size());
    mention.label += trim(std::string_view(word).substr(0, mark));
    mention.tag = word.substr(mark);
    mention.line = builder_.line;
    if (take(':')) mention.length = read_word();
    // PAML's marks may follow the length.
    mention.length =
        trim(std::string_view(mention.length).substr(0, mention.length.find_first_of("#$")));
    // Support comes next, and then the probability of inheritance.
    for (int field = 2; take(':'); ++field) {
      const std::string text = read_word();
      if (field == 3 && !text.empty())
        mention.inheritance = parse_number<double>(text).value_or(-1);
    }
    read_annotations(mention, std::string_view(text_).substr(first, at_ - first));
  }

  /// BEAST keeps the probability in a comment.
  void read_annotations(Mention& mention, std::string_view text) const {
    if (mention.tag.empty() && contains(text, "[&phi="))
      builder_.fail(
          "this is BPP's notation for a hybrid: write both its mentions as #H1:::probability");
    for (const std::string_view key : {"gamma_mean=", "gamma="}) {
      const std::size_t at = text.find(key);
      if (at == npos || mention.tag.empty()) continue;
      const std::string_view rest = text.substr(at + key.size());
      mention.inheritance =
          parse_number<double>(rest.substr(0, rest.find_first_of(",]"))).value_or(-1);
    }
  }

  /// "#1" is a hybrid's tag in extended Newick, and a class of branches to PAML. A hybrid has its
  /// children at one mention, and its others have its label or none.
  void drop_branch_marks() {
    std::map<std::string, std::vector<Mention*>> marked;
    for (Mention& each : mentions_) {
      if (!each.tag.empty() && consists_of(each.tag, "#0123456789 "))
        marked[each.tag].push_back(&each);
    }
    for (const auto& [tag, mentions] : marked) {
      const auto full = std::ranges::max_element(mentions, {}, [](const Mention* each) {
        return std::pair(each->has_children, !each->label.empty());
      });
      const bool is_hybrid =
          mentions.size() > 1 && std::ranges::all_of(mentions, [&](const Mention* each) {
            return each == *full ||
                   (!each->has_children && (each->label.empty() || each->label == (*full)->label));
          });
      for (Mention* each : mentions) {
        if (!is_hybrid) each->mark = std::exchange(each->tag, "");
      }
    }
  }

  /// A node without a label of its own is told apart by its number.
  void build() {
    drop_branch_marks();
    std::map<std::string_view, std::string_view> tagged;
    std::map<std::string_view, std::size_t> uses;
    for (const Mention& each : mentions_) {
      if (each.tag.empty()) ++uses[each.label];
      if (each.tag.empty() || each.label.empty()) continue;
      const auto [first, is_new] = tagged.emplace(each.tag, each.label);
      if (first->second != each.label) {
        builder_.fail_at(each.line,
                         "{} makes one node of {} and {}: put quotes around labels that hold a #",
                         quote(each.tag), quote(first->second), quote(each.label));
      }
    }
    std::map<std::string_view, std::size_t> labels_of_hybrids;
    for (const auto& [tag, label] : tagged) ++labels_of_hybrids[label];
    Names& names = builder_.file.names;
    for (Mention& each : mentions_) {
      std::string name = each.tag.empty() ? each.label : std::string(tagged[each.tag]) + each.tag;
      if (each.tag.empty() && (name.empty() || uses[each.label] > 1))
        name += fmt::format("@{}", names.size());
      while (each.tag.empty() && names.find(name)) name += '@';
      each.node = names.number(name);
      if (!each.label.empty() && !each.mark.empty())
        builder_.file.aliases[each.label + each.mark] = each.node;
      if (!each.label.empty() && !each.tag.empty() && labels_of_hybrids[each.label] == 1)
        builder_.file.aliases[each.label] = each.node;
      if (&each == &mentions_.front()) continue;
      builder_.line = each.line;
      builder_.add_edge(mentions_[each.parent].node, each.node);
      if (!wants_inheritance(builder_)) builder_.weigh_last_edge(each.length);
      builder_.file.inheritance.push_back(each.inheritance);
    }
  }

  /// A node's probabilities sum to 1, so one of them may be left out.
  void complete_inheritance() {
    constexpr double kRounding = 0.02;
    GraphFile& file = builder_.file;
    struct Parents {
      double sum = 0;
      std::size_t count = 0;
      std::size_t open = 0;
    };
    std::vector<Parents> all(file.names.size());
    for (std::size_t e = 0; const double share : file.inheritance) {
      Parents& parents = all[file.targets[e++]];
      ++parents.count;
      std::isnan(share) ? void(++parents.open) : void(parents.sum += share < 0 ? HUGE_VAL : share);
    }
    for (std::size_t e = 0; e < file.inheritance.size(); ++e) {
      const auto [sum, count, open] = all[file.targets[e]];
      double& share = file.inheritance[e];
      if (std::isnan(share)) share = std::max(0.0, 1 - sum);
      if (open > 1 || sum > 1 + kRounding || (open == 0 && sum < 1 - kRounding)) share = NAN;
      if (count == 1) share = 1;
      if (!wants_inheritance(builder_)) continue;
      if (std::isnan(share))
        builder_.fail_at(0, kNoInheritance, quote(file.names[file.targets[e]]));
      builder_.weigh_edge(e, {share, std::nullopt});
    }
  }

  std::deque<Mention> mentions_;
};

}  // namespace

void read_newick(GraphBuilder& builder) { NewickReader(builder).read(); }

}  // namespace warpcomb::io
