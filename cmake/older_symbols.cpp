// For the wheel. Two functions that we call have versions newer than RHEL 9 and Amazon Linux 2023
// know. These take their places within each binary, and call the first versions.
#ifdef __x86_64__
__asm__(".symver first_hypot, hypot@GLIBC_2.2.5");
#else
__asm__(".symver first_hypot, hypot@GLIBC_2.17");
#endif
#define WARPCOMB_WAIT "_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE"
__asm__(".symver first_wait, " WARPCOMB_WAIT "@GLIBCXX_3.4.11");

extern "C" {
double first_hypot(double x, double y);
void first_wait(void* variable, void* lock);

double wrapped_hypot(double x, double y) __asm__("__wrap_hypot");
double wrapped_hypot(double x, double y) { return first_hypot(x, y); }

void wrapped_wait(void* variable, void* lock) __asm__("__wrap_" WARPCOMB_WAIT);
void wrapped_wait(void* variable, void* lock) { first_wait(variable, lock); }
}
