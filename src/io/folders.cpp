#include "io/folders.hpp"

#include <algorithm>
#include <filesystem>

namespace warpcomb::io {

void list_files(const std::string& folder, bool sorted, std::vector<std::string>& files,
                const std::function<void(const Error&)>& report) {
  namespace fs = std::filesystem;
  std::vector<fs::directory_entry> entries;
  std::error_code failure;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, failure);
       !failure && entry != end(entry); entry.increment(failure)) {
    entries.push_back(*entry);
  }
  if (failure)
    report(Error("cannot read " + folder + ": " + failure.message(), Error::Kind::system));
  if (sorted) std::ranges::sort(entries);
  for (const fs::directory_entry& entry : entries) {
    const std::string path = fs::path(folder) / entry.path().filename();
    if (entry.is_symlink(failure)) continue;
    if (entry.is_directory(failure)) list_files(path, sorted, files, report);
    if (entry.is_regular_file(failure)) files.push_back(path);
  }
}

}  // namespace warpcomb::io
