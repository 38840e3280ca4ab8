// The role of each column of a task table.
#pragma once

#include "io/plans/times.hpp"

namespace warpcomb::io {

struct PlanColumns {
  using Column = std::optional<std::size_t>;

  /// A column of links, and those that hold their types and lags.
  struct Links {
    std::size_t column = 0;
    bool are_successors = false;
    /// Then it is passed over, with a remark, unless all of it is links.
    bool is_optional = false;
    std::optional<dag::Link> named_type{};  ///< As in "SS Predecessors".
    Column type{};
    Column lag{};
    bool is_lead = false;  ///< Its lags count backwards.
  };

  PlanColumns(GraphBuilder& builder, const Row& header, const std::vector<Row>& rows);

  /// By its name, in any case, or its number from 1. Throws if there is none.
  [[nodiscard]] std::size_t named(const std::string& name) const;
  /// The column with the first of `names` that occurs, unless several have it. A * is any ending.
  [[nodiscard]] Column recognise(std::initializer_list<std::string_view> names) const;
  /// With the unit that its column, or its row, gives it.
  [[nodiscard]] TimeCell time_in(const Row& row, Column column) const;
  [[nodiscard]] bool is_active(const Row& row) const;
  [[nodiscard]] bool has_role(std::size_t column) const;
  [[nodiscard]] bool has_word(std::size_t column, std::string_view among) const {
    return has_word_among(header.cells[column], among);
  }
  void give_role(Column column, std::string_view role) const;
  /// Remarks on the columns that would change the schedule, and have no role.
  void tell_what_is_not_applied() const;

  const Row& header;
  std::size_t id = 0;  ///< It names the nodes.
  Column numbering;    ///< One that is named as the id.
  Column unique_id;
  Column name;
  Column duration;
  Column unit;
  Column active;
  std::array<Column, 3> estimates;
  Column distribution;
  Column probability;
  std::vector<Links> links;                    ///< Predecessors come first.
  std::vector<std::optional<TimeUnit>> units;  ///< In each column's name.

 private:
  [[nodiscard]] bool all_filled(std::size_t column, bool (*holds)(std::string_view)) const;
  [[nodiscard]] bool mostly_holds_times(std::size_t column) const;
  [[nodiscard]] bool is_key(std::size_t column) const;
  void find_links(bool are_successors);
  void add_links(std::size_t column, bool are_successors, bool is_optional);
  void find_more_links();
  void find_link_parts();
  void find_id();
  void find_duration();
  void find_estimates();
  void find_risks();
  [[noreturn]] void ask_for_duration() const;

  GraphBuilder& builder_;
  const GraphOptions& options_;
  const std::vector<Row>& rows_;
  std::vector<std::string> simple_;
};

bool says_yes(std::string_view cell);

}  // namespace warpcomb::io
