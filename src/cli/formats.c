#include "cli/formats.h"

#include <string.h>

/* What other programs would open as something that it is not. Any other ending, such as .log, says nothing. */
static const char KNOWN_EXTENSIONS[] =
    "csv,json,html,xlsx,pdf,xls,xlsm,ods,doc,docx,odt,rtf,pptx,ps,tsv,xml,xhtml,yaml,"
    "yml,jsonl,ndjson,parquet,db,sqlite,png,jpg,jpeg,gif,svg,zip,gz,bz2,xz,zst,tar";

bool formats_have(const char *list, const char *format)
{
    g_auto(GStrv) formats = g_strsplit(list, ",", -1);
    return g_strv_contains((const char *const *)formats, format);
}

char *formats_offered(const char *own)
{
    return g_strconcat(own, formats_have(own, "html") && !formats_have(own, "pdf") ? ",pdf" : NULL, NULL);
}

/* In lower case and interned; "" if there is none. */
static const char *extension_of(const char *path)
{
    const char *dot = path != NULL ? strrchr(path, '.') : NULL;
    g_autofree char *lower = g_ascii_strdown(dot != NULL && strchr(dot, '/') == NULL ? dot + 1 : "", -1);
    return g_intern_string(g_str_equal(lower, "htm") ? "html" : lower);
}

static bool extension_fits(const char *extension, const char *format)
{
    if (g_str_equal(extension, "txt"))
        return !formats_have("html,xlsx,pdf", format);
    return g_str_equal(extension, format) || !formats_have(KNOWN_EXTENSIONS, extension);
}

bool format_choose(const char *offered, const char *asked, const char *path, const char **format, GError **error)
{
    const char *extension = extension_of(path);
    g_autofree char *chosen = asked != NULL                      ? g_ascii_strdown(asked, -1)
                              : formats_have(offered, extension) ? g_strdup(extension)
                                                                 : g_strndup(offered, strcspn(offered, ","));
    if (!formats_have(offered, chosen))
        return error_set(error, ERROR_INPUT, "unknown format '%s'\nhint: use one of %s", asked, offered);
    *format = g_intern_string(chosen);
    if (extension_fits(extension, chosen))
        return true;
    if (asked != NULL)
        return error_set(error, ERROR_INPUT,
                         "--format %s does not go with the extension of %s\nhint: change one so that they agree", asked,
                         path);
    return error_set(error, ERROR_INPUT, "this command cannot write a .%s file such as %s\nhint: its formats are %s",
                     extension, path, offered);
}
