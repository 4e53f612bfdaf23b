#include "base/input.h"

#include <archive.h>
#include <archive_entry.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static const int FILTERS[] = {ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_ZSTD};

static GString *numbers(int count)
{
    GString *text = g_string_new("");
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, "%d\n", i * 7919 % 100003);
    return text;
}

static GString *pack(const GString *text, int filter)
{
    GString *packed = g_string_sized_new(text->len + 4096);
    struct archive *archive = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    archive_write_add_filter(archive, filter);
    archive_write_set_format_raw(archive);
    archive_write_set_bytes_in_last_block(archive, 1);
    archive_write_open_memory(archive, packed->str, packed->allocated_len, &packed->len);
    archive_entry_set_filetype(entry, AE_IFREG);
    assert_int_equal(archive_write_header(archive, entry), ARCHIVE_OK);
    archive_write_data(archive, text->str, text->len);
    archive_entry_free(entry);
    archive_write_free(archive);
    return packed;
}

/* What is read from a file with these bytes, or NULL if that fails. */
static char *unpack(const char *bytes, size_t length)
{
    g_autofree char *path = NULL;
    g_autoptr(GError) error = NULL;
    int descriptor = g_file_open_tmp(NULL, &path, NULL);
    assert_int_equal(write(descriptor, bytes, length), length);
    close(descriptor);
    g_autoptr(Input) input = input_open(path, ERROR_SOURCE, &error);
    unlink(path);
    GString *text = g_string_new("");
    char block[5000];
    for (gssize count; input != NULL && (count = input_read(input, block, sizeof block, &error)) > 0;)
        g_string_append_len(text, block, count);
    if (error != NULL) {
        assert_int_equal(error->code, ERROR_SOURCE);
        assert_non_null(strstr(error->message, path));
    } else if (length > 0) {
        assert_true(input_progress(input) == 1);
        assert_int_equal(input_read(input, block, sizeof block, NULL), 0);
    }
    return g_string_free(text, error != NULL);
}

static void test_each_compression_gives_the_same_bytes(void **state)
{
    static const int counts[] = {0, 1, 100000};
    (void)state;
    for (size_t c = 0; c < G_N_ELEMENTS(counts); c++) {
        g_autoptr(GString) text = numbers(counts[c]);
        g_autofree char *plain = unpack(text->str, text->len);
        assert_string_equal(plain, text->str);
        for (size_t f = 0; f < G_N_ELEMENTS(FILTERS); f++) {
            g_autoptr(GString) packed = pack(text, FILTERS[f]);
            g_autofree char *once = unpack(packed->str, packed->len);
            assert_string_equal(once, text->str);
            /* As `cat a.gz b.gz` and parallel compressors write it. */
            g_string_append_len(packed, packed->str, (gssize)packed->len);
            g_autofree char *twice = unpack(packed->str, packed->len);
            g_autofree char *expected = g_strconcat(text->str, text->str, NULL);
            assert_string_equal(twice, expected);
        }
    }
}

static void test_a_stream_that_is_cut_short_is_an_error(void **state)
{
    (void)state;
    g_autoptr(GString) text = numbers(100000);
    for (size_t f = 0; f < G_N_ELEMENTS(FILTERS); f++) {
        g_autoptr(GString) packed = pack(text, FILTERS[f]);
        const size_t lengths[] = {20, packed->len / 2, packed->len - 9, packed->len - 1};
        for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++)
            assert_null(unpack(packed->str, lengths[i]));
    }
}

static void test_a_changed_byte_is_an_error(void **state)
{
    (void)state;
    g_autoptr(GString) text = numbers(2000);
    /* Not zstd: its own program adds a checksum, but libarchive's writer does not. */
    for (size_t f = 0; FILTERS[f] != ARCHIVE_FILTER_ZSTD; f++) {
        g_autoptr(GString) packed = pack(text, FILTERS[f]);
        for (size_t at = 100; at < packed->len - 100; at += 97) {
            packed->str[at] ^= 4;
            g_autofree char *got = unpack(packed->str, packed->len);
            assert_true(got == NULL || strcmp(got, text->str) == 0);
            packed->str[at] ^= 4;
        }
    }
}

static void test_what_cannot_be_read_is_named_with_its_cause(void **state)
{
    g_autoptr(GError) missing = NULL;
    g_autoptr(GError) folder = NULL;
    (void)state;
    assert_null(input_open("/nonexistent", ERROR_INPUT, &missing));
    assert_string_equal(missing->message, "cannot read /nonexistent: No such file or directory");
    assert_null(input_open("/", ERROR_INPUT, &folder));
    assert_string_equal(folder->message, "cannot read /: Is a directory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_compression_gives_the_same_bytes),
        cmocka_unit_test(test_a_stream_that_is_cut_short_is_an_error),
        cmocka_unit_test(test_a_changed_byte_is_an_error),
        cmocka_unit_test(test_what_cannot_be_read_is_named_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
