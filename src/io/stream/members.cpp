// libarchive reads the archives. It is given no filter, so it starts no program. It is loaded on
// first use, because the libraries that it needs would slow every start.
#include "io/stream/members.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <clocale>
#include <utility>

#include "io/limits.hpp"
#include "warpcomb/error.hpp"

namespace warpcomb::io {
namespace {

void* find_in_libarchive(const char* name) {
  static void* const library = [] {
    void* bundled = dlopen("libwarpcomb_archive.so", RTLD_LAZY);  // In a wheel.
    return bundled != nullptr ? bundled : dlopen("libarchive.so.13", RTLD_LAZY);
  }();
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr)
    throw Error("zip and tar need libarchive.so.13, which cannot be loaded: install libarchive13",
                Error::Kind::system);
  return function;
}

#define WARPCOMB_ARCHIVE(name)     \
  decltype(&archive_##name) name = \
      reinterpret_cast<decltype(name)>(find_in_libarchive("archive_" #name))

struct Library {
  WARPCOMB_ARCHIVE(read_new);
  WARPCOMB_ARCHIVE(read_free);
  WARPCOMB_ARCHIVE(read_support_format_tar);
  WARPCOMB_ARCHIVE(read_support_format_zip);
  WARPCOMB_ARCHIVE(read_set_options);
  WARPCOMB_ARCHIVE(read_open);
  WARPCOMB_ARCHIVE(read_open_filename);
  WARPCOMB_ARCHIVE(read_next_header);
  WARPCOMB_ARCHIVE(read_data_block);
  WARPCOMB_ARCHIVE(error_string);
  WARPCOMB_ARCHIVE(entry_filetype);
  WARPCOMB_ARCHIVE(entry_pathname);
};

/// libarchive gives names in the thread's locale, and drops those that it cannot.
class Utf8Locale {
 public:
  Utf8Locale() : former_(uselocale(locale())) {}
  ~Utf8Locale() { uselocale(former_); }
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;

 private:
  static locale_t locale() {
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return utf8;
  }

  locale_t former_;
};

bool holds_members(const Input& input) {
  return input.content() == Content::archive && !input.options().is_raw;
}

}  // namespace

class Members::Archive {
 public:
  explicit Archive(std::unique_ptr<Input> input)
      : input_(std::move(input)), handle_(library_.read_new(), library_.read_free) {
    if (!handle_) throw std::bad_alloc();
    const Utf8Locale utf8;
    library_.read_support_format_tar(handle_.get());
    library_.read_support_format_zip(handle_.get());
    library_.read_set_options(handle_.get(), "tar:read_concatenated_archives");
    // Where it can seek, it goes by zip's directory.
    check(
        input_->is_plain_file()
            ? library_.read_open_filename(handle_.get(), input_->path().c_str(), Input::kBlockBytes)
            : library_.read_open(handle_.get(), this, nullptr, supply, nullptr),
        input_->name());
  }

  /// Null after the last.
  std::unique_ptr<Input> next() {
    const Utf8Locale utf8;
    while (!has_ended_) {
      archive_entry* entry = nullptr;
      const int status = library_.read_next_header(handle_.get(), &entry);
      has_ended_ = status == ARCHIVE_EOF || status == ARCHIVE_RETRY;
      if (status == ARCHIVE_EOF) {
        drain();
        break;
      }
      if (status != ARCHIVE_WARN) check(status, input_->name());
      if (library_.entry_filetype(entry) != AE_IFREG) continue;
      const char* path = library_.entry_pathname(entry);
      const std::string within = fmt::format("{{{}}}", path != nullptr ? path : "?");
      ReadOptions options = input_->options();
      options.is_live = false;
      return std::make_unique<Input>(input_->path() + within, input_->name() + within,
                                     std::make_unique<Member>(*this, input_->name() + within),
                                     options);
    }
    return nullptr;
  }

 private:
  class Member final : public Source {
   public:
    Member(Archive& owner, std::string name) : owner_(owner), name_(std::move(name)) {}

    std::size_t read(char* to, std::size_t size) override {
      while (hole_ == 0 && block_.empty() && !has_ended_) fetch();
      const std::size_t zeros = std::min<std::uint64_t>(hole_, size);
      std::fill_n(to, zeros, '\0');
      hole_ -= zeros;
      const std::size_t copied = block_.copy(to + zeros, size - zeros);
      block_.remove_prefix(copied);
      if (zeros + copied == 0) owner_.check(std::exchange(status_, ARCHIVE_OK), name_);
      return zeros + copied;
    }

   private:
    void fetch() {
      const void* data = nullptr;
      std::size_t size = 0;
      la_int64_t offset = 0;
      status_ = owner_.library_.read_data_block(owner_.handle_.get(), &data, &size, &offset);
      has_ended_ = status_ != ARCHIVE_OK;
      if (status_ < ARCHIVE_WARN)
        return;  // A wrong CRC is a warning that comes with the last block.
      if (status_ != ARCHIVE_EOF) block_ = {static_cast<const char*>(data), size};
      hole_ = std::max<la_int64_t>(offset - position_, 0);
      position_ = offset + static_cast<la_int64_t>(size);
    }

    Archive& owner_;
    std::string name_;
    std::uint64_t hole_ = 0;  // The zeros of a sparse file that come before the block.
    std::string_view block_;
    la_int64_t position_ = 0;
    int status_ = ARCHIVE_OK;
    bool has_ended_ = false;
  };

  static la_ssize_t supply(archive* /*handle*/, void* self, const void** bytes) {
    auto& owner = *static_cast<Archive*>(self);
    try {
      const std::string_view block = owner.input_->peek();
      owner.input_->skip(block.size());
      *bytes = block.data();
      return std::ssize(block);
    } catch (...) {
      owner.fault_ = std::current_exception();  // It cannot pass through C.
      return -1;
    }
  }

  /// A compressed archive's checksum comes after its last member.
  void drain() {
    if (fault_) std::rethrow_exception(fault_);
    while (!input_->is_plain_file() && !input_->peek().empty())
      input_->skip(input_->unread().size());
  }

  void check(int status, const std::string& name) {
    if (status >= ARCHIVE_OK) return;
    has_ended_ |= status == ARCHIVE_FATAL;
    if (fault_) std::rethrow_exception(fault_);
    const char* cause = library_.error_string(handle_.get());
    throw Error(name + ": the archive cannot be read: " +
                (cause != nullptr ? cause : "it is cut off or damaged"));
  }

  const Library library_;
  std::unique_ptr<Input> input_;
  std::unique_ptr<archive, decltype(Library::read_free)> handle_;
  std::exception_ptr fault_;
  bool has_ended_ = false;
};

Members::Members(std::unique_ptr<Input> file)
    : is_archive_(holds_members(*file)), waiting_(std::move(file)) {}

Members::~Members() {
  current_.reset();
  while (!open_.empty()) open_.pop_back();
}

Input* Members::next() {
  current_.reset();
  while (waiting_ || !open_.empty()) {
    std::unique_ptr<Input> input = waiting_ ? std::move(waiting_) : open_.back()->next();
    if (!input) {
      open_.pop_back();
    } else if (!holds_members(*input)) {
      return (current_ = std::move(input)).get();
    } else if (open_.size() == kDeepestPacking) {
      input->fail("archives are nested more than {} deep", kDeepestPacking);
    } else {
      open_.push_back(std::make_unique<Archive>(std::move(input)));
    }
  }
  return nullptr;
}

void for_each_member(const std::string& path, const ReadOptions& options, std::string_view advice,
                     const std::function<void(Input&)>& use) {
  Members members(std::make_unique<Input>(path, options));
  while (Input* input = members.next()) {
    input->refuse_unreadable(advice);
    use(*input);
  }
}

}  // namespace warpcomb::io
