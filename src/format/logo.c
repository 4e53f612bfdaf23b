#include "format/logo.h"

#include "base/strings.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>

enum { LOGO_KIB = 512, LOGO_PIXELS = 5000 };

/* Both are 0 for a damaged file. */
typedef struct {
    size_t width, height;
} Size;

static size_t big_endian(const guchar *bytes, size_t count)
{
    size_t number = 0;
    for (size_t i = 0; i < count; i++)
        number = number << 8 | bytes[i];
    return number;
}

/* After the signature come chunks: a length, a name, the data and a checksum. The first has the size. */
static Size png_size(const guchar *bytes, size_t length)
{
    enum { SIGNATURE = 8, FIELD = 4, FRAME = 3 * FIELD };
    Size size = {0, 0};
    for (size_t at = SIGNATURE; at + FRAME <= length;) {
        size_t data = big_endian(bytes + at, FIELD);
        const guchar *name = bytes + at + FIELD, *start = name + FIELD;
        if (data > length - at - FRAME || crc32(0, name, (uInt)(FIELD + data)) != big_endian(start + data, FIELD))
            break;
        if (memcmp(name, "IHDR", FIELD) == 0 && data >= FIELD + FIELD)
            size = (Size){big_endian(start, FIELD), big_endian(start + FIELD, FIELD)};
        if (memcmp(name, "IEND", FIELD) == 0)
            return size;
        at += FRAME + data;
    }
    return (Size){0, 0};
}

/* Segments are a marker and a length. That of the frame has the size, and a last marker ends the image. */
static Size jpeg_size(const guchar *bytes, size_t length)
{
    enum { BASELINE_FRAME = 0xc0, PROGRESSIVE_FRAME = 0xc2, HEIGHT_AT = 5, WIDTH_AT = 7 };
    for (size_t at = 2; at + WIDTH_AT + 2 <= length && bytes[at] == 0xff; at += 2 + big_endian(bytes + at + 2, 2)) {
        if (bytes[at + 1] >= BASELINE_FRAME && bytes[at + 1] <= PROGRESSIVE_FRAME &&
            memmem(bytes + at, length - at, "\xff\xd9", 2) != NULL)
            return (Size){big_endian(bytes + at + WIDTH_AT, 2), big_endian(bytes + at + HEIGHT_AT, 2)};
    }
    return (Size){0, 0};
}

static bool check_image(const char *path, const GString *file, const char **kind, GError **error)
{
    bool is_png = g_str_has_prefix(file->str, "\x89PNG\r\n\x1a\n");
    if (!is_png && !g_str_has_prefix(file->str, "\xff\xd8\xff"))
        return error_set(error, ERROR_INPUT, "the logo %s is not a PNG or JPEG image\nhint: export it as PNG", path);
    if (file->len > (size_t)LOGO_KIB * 1024)
        return error_set(error, ERROR_INPUT,
                         "the logo %s is larger than %d KiB\nhint: scale it down; 300 pixels in height are enough",
                         path, LOGO_KIB);
    Size size = (is_png ? png_size : jpeg_size)((const guchar *)file->str, file->len);
    if (size.width == 0 || size.height == 0)
        return error_set(error, ERROR_INPUT, "the logo %s is damaged or cut short\nhint: export it again", path);
    *kind = is_png ? "png" : "jpeg";
    return MAX(size.width, size.height) <= LOGO_PIXELS ||
           error_set(error, ERROR_INPUT,
                     "the logo %s has %zu by %zu pixels, and the limit is %d each way\nhint: scale it down", path,
                     size.width, size.height, LOGO_PIXELS);
}

char *logo_read(const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        error_set(error, ERROR_INPUT, "the logo %s is not a file\nhint: name a PNG or JPEG image", path);
        return NULL;
    }
    g_autoptr(GString) file = file_read_start(path, (size_t)LOGO_KIB * 1024 + 1);
    if (file == NULL) {
        error_set(error, ERROR_INPUT, "cannot read the logo %s: %s\nhint: correct `logo` in the configuration", path,
                  g_strerror(errno));
        return NULL;
    }
    const char *kind = NULL;
    if (!check_image(path, file, &kind, error))
        return NULL;
    g_autofree char *encoded = g_base64_encode((const guchar *)file->str, file->len);
    return g_strconcat("data:image/", kind, ";base64,", encoded, NULL);
}
