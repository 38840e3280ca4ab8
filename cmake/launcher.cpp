// The wheel's bin/warpcomb. It becomes the command, which lies in the package. One wheel serves
// many versions of Python, so the way there is not known until now. It needs only the C library,
// and so costs a fraction of a millisecond.
#include <glob.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstring>

int main(int /*count*/, char** arguments) {
  char own[PATH_MAX] = {};
  const bool is_known = readlink("/proc/self/exe", own, sizeof own - 1) > 0;
  // Our folder, with what glob would take for a pattern escaped.
  char folder[2 * PATH_MAX] = {};
  for (char *from = own, *to = folder, *end = std::strrchr(own, '/'); is_known && from != end;
       ++from) {
    if (std::strchr("*?[\\", *from) != nullptr) *to++ = '\\';
    *to++ = *from;
  }
  // For a virtual environment, --user or --prefix, as Python, Fedora and Debian lay them out; and
  // for --target.
  const char* const ways[] = {"lib*/python3*/*-packages", "."};
  for (const char* packages : ways) {
    char pattern[3 * PATH_MAX];
    std::snprintf(pattern, sizeof pattern, "%s/../%s/" WARPCOMB_COMMAND, folder, packages);
    glob_t found{};
    if (glob(pattern, 0, nullptr, &found) != 0) continue;
    execv(found.gl_pathv[0], arguments);
    std::perror(found.gl_pathv[0]);
    return 2;
  }
  std::fprintf(stderr, "warpcomb: the package is not beside %s: link to that, and do not copy it\n",
               own);
  return 2;
}
