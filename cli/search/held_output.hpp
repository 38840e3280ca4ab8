// The output of a thread that searches some of the files, held until those before them are written.
#pragma once

#include "io/stream/output.hpp"
#include "io/stream/turns.hpp"

namespace warpcomb::cli {

class HeldOutput final : public io::Output {
 public:
  HeldOutput(io::Output& whole, io::Turns& turns) : Output("", {}), whole_(whole), turns_(turns) {}

  /// Takes the next turn, and returns its number.
  std::uint64_t begin_turn() { return ticket_ = turns_.take_ticket(); }
  void end_turn() {
    catch_up();
    turns_.leave(0);
  }

  void write(std::string_view bytes) override {
    if (held_.size() + buffer().size() + bytes.size() > kMostHeld) catch_up();
    held_.append(buffer()).append(bytes);
    buffer().clear();
  }
  void catch_up() override {
    if (!turns_.wait(0, ticket_)) throw Stopped();
    whole_.write(held_.append(buffer()));
    held_.clear();
    buffer().clear();
  }
  [[nodiscard]] bool is_terminal() const override { return whole_.is_terminal(); }

 private:
  static constexpr std::size_t kMostHeld = std::size_t{16} << 20;

  /// An earlier turn has failed.
  struct Stopped : std::exception {};

  io::Output& whole_;
  io::Turns& turns_;
  std::uint64_t ticket_ = 0;
  std::string held_;
};

}  // namespace warpcomb::cli
