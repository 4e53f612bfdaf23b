#include "base/error.h"

G_DEFINE_QUARK(gpuledger_error, gpuledger_error)

bool error_set(GError **error, ExitCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(GPULEDGER_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return false;
}
