/* GLib abandons its table of interned strings each time that it grows, on purpose. The linker sends the parsers' calls
 * through here, so that this is not reported as their leak. */
#include <sanitizer/lsan_interface.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
const char *__real_g_intern_string(const char *text);

const char *__wrap_g_intern_string(const char *text)
{
    __lsan_disable();
    const char *interned = __real_g_intern_string(text);
    __lsan_enable();
    return interned;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
