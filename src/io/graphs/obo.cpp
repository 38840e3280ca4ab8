// Ontologies in the OBO flat file format, 1.2 and 1.4. Edges run from the general to the specific.
#include <set>

#include "io/graphs/builder.hpp"
#include "io/plans/link_text.hpp"

namespace warpcomb::io {
namespace {

/// Takes the next word. An id ends before a comment, or qualifiers in braces.
std::string_view take_word(std::string_view& text) {
  text = trim(text);
  const std::string_view word = text.substr(0, text.find_first_of(" \t!{"));
  text.remove_prefix(word.size());
  return word;
}

std::string unescape(std::string_view text) {
  text = text.substr(0, text.find(" !"));
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i)
    plain += text[text[i] == '\\' && i + 1 < text.size() ? ++i : i];
  return std::string(trim(plain));
}

class OboReader {
 public:
  explicit OboReader(GraphBuilder& builder) : builder_(builder), file_(builder.file) {
    builder.refuse_names();
    for (const std::string_view name : split_list(builder.options.relations)) wanted_.emplace(name);
    if (wanted_.empty()) wanted_.emplace("is_a");
  }

  void read() {
    builder_.input.refuse_unreadable();
    for (Lines lines(builder_.input); !lines.at_end();) {
      const std::string_view line = trim(lines.read());
      builder_.line = lines.number();
      if (line.empty() || line[0] == '!') continue;
      if (contains(line, '\r')) builder_.fail("{}", kCrAlone);
      if (line[0] == '[') {
        end_term();
        if (to_lower(line).starts_with("[term]")) term_.emplace().line = lines.number();
      } else if (const std::size_t colon = line.find(':'); colon == npos) {
        builder_.fail("expected a tag and a colon, not {}", quote(line));
      } else if (term_) {
        take(*term_, trim(line.substr(0, colon)), line.substr(colon + 1));
      }
    }
    end_term();
    builder_.line = 0;
    for (const auto& [parent, child] : edges_) builder_.add_edge(file_.names.number(parent), child);
    file_.labels.resize(file_.names.size());
    tell_what_is_left_out();
  }

 private:
  struct Term {
    std::uint64_t line = 0;
    std::string id;
    std::string name;
    std::vector<std::string> parents;
    std::vector<std::string> other_ids;
    bool is_obsolete = false;
  };

  void take(Term& term, std::string_view tag, std::string_view value) {
    const auto id = [&] {
      const std::string_view word = take_word(value);
      if (word.empty()) builder_.fail("{} lacks an id", quote(tag));
      return word;
    };
    if (tag == "id" && !term.id.empty()) builder_.fail("a second id: is a line [Term] missing?");
    if (tag == "id") term.id = id();
    if (tag == "name") term.name = unescape(value);
    if (tag == "alt_id") term.other_ids.emplace_back(id());
    if (tag == "is_obsolete") term.is_obsolete = take_word(value) == "true";
    if (tag != "is_a" && tag != "relationship") return;
    const std::string relation(tag == "is_a" ? tag : id());
    ++relations_[relation];
    if (wanted_.contains(relation)) term.parents.emplace_back(id());
  }

  /// Several stanzas may describe one term.
  void end_term() {
    std::optional<Term> term = std::exchange(term_, std::nullopt);
    if (!term) return;
    if (term->id.empty()) builder_.fail_at(term->line, "this term has no id");
    if (term->is_obsolete) return void(++obsolete_);
    check_growth(builder_.input.name(), file_.names.size(), sizeof(Term));
    const dag::Node node = file_.names.number(term->id);
    file_.labels.resize(file_.names.size());
    if (!term->name.empty()) file_.labels[node] = std::move(term->name);
    for (std::string& id : term->other_ids) file_.aliases[std::move(id)] = node;
    std::ranges::sort(term->parents);
    term->parents.erase(std::ranges::unique(term->parents).begin(), term->parents.end());
    for (std::string& parent : term->parents) edges_.emplace_back(std::move(parent), node);
  }

  void tell_what_is_left_out() {
    std::vector<std::string> others;
    for (const auto& [relation, count] : relations_) {
      if (!wanted_.contains(relation)) others.push_back(relation);
    }
    std::ranges::stable_sort(others, std::greater{},
                             [this](const auto& name) { return relations_[name]; });
    for (const std::string& relation : wanted_) {
      if (relation != "is_a" && !relations_.contains(relation))
        builder_.fail("no term has the relation {}{}", quote(relation),
                      others.empty() ? "" : "; the others are " + list_names(others));
    }
    if (builder_.options.relations.empty() && !others.empty())
      builder_.remark("the edges are is_a; --relations may add " + list_names(others));
    if (obsolete_ != 0) builder_.explain(fmt::format("{} obsolete terms are left out", obsolete_));
  }

  GraphBuilder& builder_;
  GraphFile& file_;
  std::set<std::string> wanted_;
  std::map<std::string, std::size_t> relations_;
  std::optional<Term> term_;
  std::vector<std::pair<std::string, dag::Node>> edges_;  // A parent may come later in the file.
  std::size_t obsolete_ = 0;
};

}  // namespace

void read_obo(GraphBuilder& builder) { OboReader(builder).read(); }

}  // namespace warpcomb::io
