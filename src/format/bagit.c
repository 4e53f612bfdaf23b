#include "format/bagit.h"

#include "base/containers.h"
#include "base/strings.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define PAYLOAD "data/"
#define MANIFEST "manifest-sha256.txt"
#define TAG_MANIFEST "tagmanifest-sha256.txt"

enum { DIGEST_DIGITS = 64, LONGEST_MANIFEST = 16 << 20 };

static const char *const TAG_FILES[] = {"bagit.txt", "bag-info.txt", MANIFEST};

struct Bag {
    char *path;
    char *draft;      /* the hidden folder */
    int lock;         /* the same, open and locked; -1 while it is not ours, and once it is in place */
    GPtrArray *files; /* the payload's paths in `draft` */
};

/* Adds the paths of all that is below `root`/`folder`, relative to `root`. A folder's path ends in a slash, and comes
 * after what it holds. */
static bool list_tree(const char *root, const char *folder, GPtrArray *names) /* NOLINT(misc-no-recursion) */
{
    g_autofree char *path = g_build_filename(root, folder, NULL);
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    bool listed = listing != NULL;
    for (const char *entry; listing != NULL && (entry = g_dir_read_name(listing)) != NULL;) {
        g_autofree char *full = g_build_filename(path, entry, NULL);
        GStatBuf status;
        bool is_folder = g_lstat(full, &status) == 0 && S_ISDIR(status.st_mode);
        char *name = g_strconcat(folder, entry, is_folder ? "/" : NULL, NULL);
        listed = (!is_folder || list_tree(root, name, names)) && listed;
        g_ptr_array_add(names, name);
    }
    return listed;
}

/* The caller frees it. NULL, with errno set, on failure. Adds the file's length to `bytes`. */
static char *digest_of(const char *path, int64_t *bytes)
{
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return NULL;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    guchar block[BUFSIZ];
    for (size_t length; (length = fread(block, 1, sizeof block, file)) > 0; *bytes += (int64_t)length)
        g_checksum_update(sum, block, (gssize)length);
    bool is_read = !ferror(file);
    (void)fclose(file);
    return is_read ? g_strdup(g_checksum_get_string(sum)) : NULL;
}

static bool fail(const Bag *bag, GError **error)
{
    return error_set(error, ERROR_LEDGER,
                     "cannot write '%s': %s\nhint: check that the folder above it exists, is writable and has room",
                     bag->path, g_strerror(errno));
}

static void empty_draft(const Bag *bag)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    list_tree(bag->draft, "", names);
    FOR_EACH_POINTER (const char, name, names) {
        g_autofree char *path = g_build_filename(bag->draft, name, NULL);
        (void)g_remove(path);
    }
}

static bool take_draft(Bag *bag, GError **error)
{
    if (g_mkdir(bag->draft, 0777) != 0 && errno != EEXIST)
        return fail(bag, error);
    int lock = open(bag->draft, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (lock < 0)
        return fail(bag, error);
    struct stat status;
    if (fstat(lock, &status) != 0 || status.st_uid != geteuid() ||
        (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)) {
        close(lock);
        return error_set(error, ERROR_LEDGER,
                         "another process or user is writing '%s', by way of '%s'\nhint: wait, or name another folder",
                         bag->path, bag->draft);
    }
    bag->lock = lock;
    empty_draft(bag);
    return true;
}

static bool is_empty_folder(const char *path)
{
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    return listing != NULL && g_dir_read_name(listing) == NULL;
}

Bag *bag_new(const char *path, GError **error)
{
    g_autofree char *existing = realpath(path, NULL);
    if (path[0] == '\0' || (existing != NULL && !is_empty_folder(existing))) {
        error_set(error, ERROR_INPUT, "'%s' is not a new or empty folder\nhint: name another; nothing is overwritten",
                  path);
        return NULL;
    }
    g_autoptr(Bag) bag = g_new(Bag, 1);
    *bag = (Bag){g_strdup(existing != NULL ? existing : path), NULL, -1, g_ptr_array_new_with_free_func(g_free)};
    for (size_t length = strlen(bag->path); length > 1 && bag->path[length - 1] == '/';)
        bag->path[--length] = '\0';
    g_autofree char *parent = g_path_get_dirname(bag->path);
    g_autofree char *name = g_path_get_basename(bag->path);
    bag->draft = g_strdup_printf("%s/.%s.unfinished", parent, name);
    if (!take_draft(bag, error))
        return NULL;
    /* A folder that was made beforehand may have been made private. */
    struct stat status;
    if (stat(bag->path, &status) == 0 && fchmod(bag->lock, status.st_mode & ALLPERMS) != 0) {
        fail(bag, error);
        return NULL;
    }
    return g_steal_pointer(&bag);
}

void bag_free(Bag *bag)
{
    if (bag->lock >= 0) {
        empty_draft(bag);
        (void)g_rmdir(bag->draft);
        close(bag->lock);
    }
    g_ptr_array_unref(bag->files);
    g_free(bag->draft);
    g_free(bag->path);
    g_free(bag);
}

const char *bag_add(Bag *bag, const char *name)
{
    char *path = g_strconcat(bag->draft, "/" PAYLOAD, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    (void)g_mkdir_with_parents(folder, 0777); /* if this fails, so does the write */
    g_ptr_array_add(bag->files, path);
    return path;
}

static bool save_tag_file(const Bag *bag, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(bag->draft, name, NULL);
    return output_save(path, text, strlen(text), error);
}

static bool save_manifest(const Bag *bag, const char *name, GPtrArray *files, int64_t *bytes, GError **error)
{
    g_ptr_array_sort(files, strings_compare);
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH_POINTER (const char, path, files) {
        g_autofree char *digest = digest_of(path, bytes);
        if (digest == NULL)
            return fail(bag, error);
        g_string_append_printf(text, "%s  %s\n", digest, path + strlen(bag->draft) + 1);
    }
    return save_tag_file(bag, name, text->str, error);
}

/* The files are on the disk already. Their names must be too, or a power cut could leave the bag without some. */
static bool sync_folders(const Bag *bag)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    bool synced = list_tree(bag->draft, "", names);
    FOR_EACH_POINTER (const char, name, names) {
        if (!synced || !g_str_has_suffix(name, "/"))
            continue;
        int folder = openat(bag->lock, name, O_RDONLY | O_CLOEXEC);
        synced = folder >= 0 && fsync(folder) == 0;
        if (folder >= 0)
            close(folder);
    }
    return synced && fsync(bag->lock) == 0;
}

bool bag_finish(Bag *bag, const char *info, GError **error)
{
    int64_t bytes = 0;
    if (!save_manifest(bag, MANIFEST, bag->files, &bytes, error))
        return false;
    g_autofree char *all_info = g_strdup_printf("%sPayload-Oxum: %" PRId64 ".%u\n", info, bytes, bag->files->len);
    g_autoptr(GPtrArray) tag_files = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(TAG_FILES); i++)
        g_ptr_array_add(tag_files, g_strconcat(bag->draft, "/", TAG_FILES[i], NULL));
    if (!save_tag_file(bag, "bagit.txt", "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n", error) ||
        !save_tag_file(bag, "bag-info.txt", all_info, error) ||
        !save_manifest(bag, TAG_MANIFEST, tag_files, &bytes, error))
        return false;
    if (!sync_folders(bag) || rename(bag->draft, bag->path) != 0)
        return fail(bag, error);
    close(bag->lock);
    bag->lock = -1;
    return true;
}

typedef struct {
    const char *root;
    GHashTable *plain_files; /* only these are ever opened, whatever a manifest names */
    GHashTable *listed;
    GPtrArray *faults;
} Check;

static bool leaves_folder(const char *name)
{
    g_auto(GStrv) parts = g_strsplit_set(name, "/\\", -1);
    return strchr("/\\~", name[0]) != NULL || g_strv_contains((const char *const *)parts, "..");
}

static void check_entry(Check *check, const char *manifest, const char *line)
{
    const char *name = line + strspn(line, "0123456789abcdefABCDEF");
    bool has_digest = name - line == DIGEST_DIGITS && g_ascii_isspace(*name);
    name += strspn(name, " \t*");
    name += g_str_has_prefix(name, "./") ? 2 : 0;
    if (!has_digest || name[0] == '\0') {
        strings_add(check->faults, "%s has a line that is not a SHA-256 and a path", manifest);
    } else if (leaves_folder(name)) {
        strings_add(check->faults, "%s names %s, which is outside the folder and is not read", manifest, name);
    } else if (g_str_has_prefix(name, PAYLOAD) != g_str_equal(manifest, MANIFEST)) {
        strings_add(check->faults, "%s names %s, which belongs in the other manifest", manifest, name);
    } else if (!g_hash_table_add(check->listed, g_strdup(name))) {
        strings_add(check->faults, "%s names %s twice", manifest, name);
    } else if (!g_hash_table_contains(check->plain_files, name)) {
        strings_add(check->faults, "%s is missing", name);
    } else {
        g_autofree char *path = g_build_filename(check->root, name, NULL);
        g_autofree char *digest = digest_of(path, &(int64_t){0});
        if (digest == NULL)
            strings_add(check->faults, "%s cannot be read: %s", name, g_strerror(errno));
        else if (g_ascii_strncasecmp(digest, line, DIGEST_DIGITS) != 0)
            strings_add(check->faults, "%s has changed since %s was written", name, manifest);
    }
}

static bool check_manifest(Check *check, const char *manifest)
{
    g_autofree char *path = g_build_filename(check->root, manifest, NULL);
    g_autoptr(GString) text =
        g_hash_table_contains(check->plain_files, manifest) ? file_read_start(path, LONGEST_MANIFEST) : NULL;
    if (text == NULL) {
        strings_add(check->faults, "%s is missing or cannot be read", manifest);
        return false;
    }
    g_auto(GStrv) lines = g_strsplit_set(text->str, "\r\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        if (**line != '\0')
            check_entry(check, manifest, *line);
    }
    return true;
}

static bool is_tag_file(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(TAG_FILES); i++) {
        if (g_str_equal(name, TAG_FILES[i]))
            return true;
    }
    return false;
}

static void check_all_listed(const Check *check, const GPtrArray *names, GPtrArray *payload)
{
    FOR_EACH_POINTER (const char, name, names) {
        if (!g_hash_table_contains(check->plain_files, name) || g_str_equal(name, TAG_MANIFEST))
            continue;
        if (!g_hash_table_contains(check->listed, name))
            strings_add(check->faults, "%s is in no manifest", name);
        else if (g_str_has_prefix(name, PAYLOAD))
            g_ptr_array_add(payload, g_strdup(name + strlen(PAYLOAD)));
        else if (!is_tag_file(name))
            strings_add(check->faults, "%s does not belong in the folder", name);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(TAG_FILES); i++) {
        if (!g_hash_table_contains(check->listed, TAG_FILES[i]) &&
            !g_hash_table_contains(check->plain_files, TAG_FILES[i]))
            strings_add(check->faults, "%s is missing", TAG_FILES[i]);
    }
}

bool bag_is_at(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(TAG_FILES); i++) {
        g_autofree char *file = g_build_filename(path, TAG_FILES[i], NULL);
        if (g_file_test(file, G_FILE_TEST_EXISTS))
            return true;
    }
    return false;
}

GPtrArray *bag_check(const char *path, GPtrArray *faults)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    if (!list_tree(path, "", names))
        strings_add(faults, "the folder, or one inside it, cannot be listed");
    g_ptr_array_sort(names, strings_compare);
    g_autoptr(GHashTable) plain_files = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH_POINTER (char, name, names) {
        g_autofree char *full = g_build_filename(path, name, NULL);
        GStatBuf status;
        if (g_lstat(full, &status) == 0 && S_ISREG(status.st_mode))
            g_hash_table_add(plain_files, name);
        else if (!g_str_has_suffix(name, "/"))
            strings_add(faults, "%s is a link or a special file, and is not read", name);
    }
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Check check = {path, plain_files, listed, faults};
    GPtrArray *payload = g_ptr_array_new_with_free_func(g_free);
    bool has_tag_manifest = check_manifest(&check, TAG_MANIFEST);
    if (check_manifest(&check, MANIFEST) && has_tag_manifest)
        check_all_listed(&check, names, payload);
    return payload;
}
