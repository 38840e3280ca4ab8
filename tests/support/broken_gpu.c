// Preloaded, it shows a GPU's device to a program, and hides the driver's library.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

int access(const char* path, int mode) {
  int (*real)(const char*, int) = dlsym(RTLD_NEXT, "access");
  return strcmp(path, "/dev/nvidiactl") == 0 ? 0 : real(path, mode);
}

void* dlopen(const char* path, int flags) {
  void* (*real)(const char*, int) = dlsym(RTLD_NEXT, "dlopen");
  return real(path != NULL && strstr(path, "libcuda.so") != NULL ? "no-driver.so" : path, flags);
}
