// By readdir, whose entries name their kind. std::filesystem takes longer to build each one's path
// than a search takes to read a small file.
#include "io/stream/folders.hpp"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>

namespace warpcomb::io {
namespace {

using FolderEntry = std::pair<std::string, unsigned char>;  // Its name and its kind.

std::vector<FolderEntry> entries_of(const std::string& folder, const Listing& listing) {
  std::vector<FolderEntry> entries;
  const std::unique_ptr<DIR, int (*)(DIR*)> handle(opendir(folder.empty() ? "." : folder.c_str()),
                                                   closedir);
  while (handle) {
    errno = 0;
    const dirent* entry = readdir(handle.get());
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") entries.emplace_back(name, entry->d_type);
  }
  if (errno != 0)
    listing.report(
        Error("cannot read " + folder + ": " + std::strerror(errno), Error::Kind::system));
  if (listing.is_sorted) std::ranges::sort(entries);
  return entries;
}

/// `above` holds the folders that lead to this one, to which a link could lead back.
void list(const std::string& folder, const Listing& listing, std::vector<FileIdentity>& above,
          std::vector<std::string>& files) {
  const FileIdentity own =
      listing.follows_links ? identify(folder.empty() ? "." : folder) : FileIdentity();
  if (listing.follows_links && std::ranges::count(above, own) != 0) return;
  above.push_back(own);
  const std::string prefix = folder.empty() || folder.ends_with('/') ? folder : folder + '/';
  for (auto [name, kind] : entries_of(folder, listing)) {
    std::string path = prefix + name;
    if (kind == DT_UNKNOWN || (kind == DT_LNK && listing.follows_links)) {
      struct stat status{};
      const bool exists = (listing.follows_links ? stat : lstat)(path.c_str(), &status) == 0;
      kind = exists ? IFTODT(status.st_mode)
                    : unsigned{DT_REG};  // Opening it will tell what is wrong.
    }
    if ((kind != DT_DIR && kind != DT_REG) || !listing.wants(name, kind == DT_DIR)) continue;
    kind == DT_DIR ? list(path, listing, above, files) : files.push_back(std::move(path));
  }
  above.pop_back();
}

}  // namespace

void list_files(const std::string& folder, const Listing& listing,
                std::vector<std::string>& files) {
  std::vector<FileIdentity> above;
  list(folder, listing, above, files);
}

FileIdentity identify(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? FileIdentity(status.st_dev, status.st_ino)
                                          : FileIdentity();
}

}  // namespace warpcomb::io
