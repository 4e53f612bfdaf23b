/* The bare parse that sacct's JSON is measured against: jansson reads each job of the list, and nothing is done with
 * it. */
#include <glib.h>
#include <jansson.h>
#include <string.h>

int main(int count, char **arguments)
{
    g_autoptr(GMappedFile) file = count == 2 ? g_mapped_file_new(arguments[1], FALSE, NULL) : NULL;
    if (file == NULL)
        return 2;
    const char *at = g_mapped_file_get_contents(file), *end = at + g_mapped_file_get_length(file);
    for (at = memchr(at, '[', (size_t)(end - at)); at != NULL && *at != ']';) {
        json_error_t position;
        json_auto_t *job = json_loadb(at + 1, (size_t)(end - at - 1), JSON_DISABLE_EOF_CHECK, &position);
        if (job == NULL)
            return 1;
        at += 1 + position.position;
    }
    return 0;
}
