#include "source/archives/archive_files.h"

#include "base/containers.h"
#include "base/input.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <zlib.h>

typedef struct {
    Input *input;
    ArchiveReader *reader;
    ArchiveHeader header;
    uint64_t size;
    uLong checksum;
} OpenFile;

static void open_file_clear(OpenFile *file)
{
    g_clear_pointer(&file->reader, archive_reader_free);
    input_close(file->input);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpenFile, open_file_clear)

static gssize read_plainly(void *context, char *buffer, size_t size, GError **error)
{
    return input_read(((OpenFile *)context)->input, buffer, size, error);
}

static gssize read_and_sum(void *context, char *buffer, size_t size, GError **error)
{
    OpenFile *file = context;
    gssize count = read_plainly(file, buffer, size, error);
    file->size += (uint64_t)MAX(count, 0);
    file->checksum = crc32(file->checksum, (const Bytef *)buffer, (uInt)MAX(count, 0));
    return count;
}

static bool open_file(const char *path, ArchiveInput read, OpenFile *file, GError **error)
{
    file->input = input_open(path, ERROR_SOURCE, error);
    file->reader = archive_reader_new(read, file);
    return file->input != NULL && archive_read_header(file->reader, &file->header, error);
}

/* Returns false. Leaves out the error's hint, since whoever reports the problem gives one. */
static bool note_problem(ArchiveFile *file, const GError *failure)
{
    file->problem = g_utf8_make_valid(failure->message, (gssize)strcspn(failure->message, "\n"));
    return false;
}

static bool check_as(ArchiveFile *file, Release layout, GError **error)
{
    const ArchiveHeader *header = &file->header;
    g_auto(OpenFile) opened = {0};
    g_autoptr(GPtrArray) columns = archive_columns(header->kind, layout);
    if (!open_file(file->path, read_and_sum, &opened, error) ||
        !archive_read_records(opened.reader, header->count, &(ArchiveVisitor){.columns = columns}, error))
        return false;
    file->layout = layout;
    /* A cryptographic digest would take longer than the whole import. This one has only to tell apart the files that
     * one slurmdbd wrote in the same second. */
    file->digest = g_strdup_printf("%s %" PRId64 " %" PRIu32 " %" PRIu64 " %08lx", header->cluster, header->written,
                                   header->count, opened.size, opened.checksum);
    return true;
}

bool archive_file_check(ArchiveFile *file)
{
    g_autoptr(GError) failure = NULL;
    if (file->problem != NULL)
        return false;
    Release candidate = archive_candidate_of(file->header.kind, file->header.release);
    return check_as(file, file->header.release, &failure) || (candidate != 0 && check_as(file, candidate, NULL)) ||
           note_problem(file, failure);
}

bool archive_file_visit(ArchiveFile *file, const ArchiveVisitor *visitor)
{
    g_autoptr(GError) failure = NULL;
    g_auto(OpenFile) opened = {0};
    return (open_file(file->path, read_plainly, &opened, &failure) &&
            archive_read_records(opened.reader, file->header.count, visitor, &failure)) ||
           note_problem(file, failure);
}

static void archive_file_free(gpointer data)
{
    ArchiveFile *file = data;
    g_free(file->path);
    g_free(file->stamp);
    g_free(file->problem);
    g_free(file->digest);
    g_free(file);
}

typedef struct {
    GPtrArray *files;
    GHashTable *known;
    GHashTable *visited; /* devices and inodes, since links can lead to a folder or a file twice */
    GQueue waiting;      /* paths */
    int64_t other_count;
} Search;

/* Only the name shows that a file which is empty or unreadable was meant to be an archive. */
static bool is_named_like_archive(const char *path)
{
    return g_regex_match_simple("_archive_[-0-9T:_]+(\\.[0-9]+)?(\\.(gz|bz2|xz|zst))?$", path, G_REGEX_RAW, 0);
}

static ArchiveFile *add_file(Search *search, const char *path)
{
    ArchiveFile *file = g_new0(ArchiveFile, 1);
    file->path = g_strdup(path);
    g_ptr_array_add(search->files, file);
    return file;
}

static void look_at_file(Search *search, const char *path, const struct stat *status, bool is_listed)
{
    g_autofree char *stamp =
        g_strdup_printf("%ju %jd %jd %jd.%09ld", (uintmax_t)status->st_ino, (intmax_t)status->st_size,
                        (intmax_t)status->st_mtim.tv_sec, (intmax_t)status->st_ctim.tv_sec, status->st_ctim.tv_nsec);
    if (search->known != NULL && g_hash_table_contains(search->known, stamp))
        return;
    g_auto(OpenFile) opened = {0};
    g_autoptr(GError) failure = NULL;
    /* A file is read twice, and opening a pipe could wait for ever. */
    bool has_header = S_ISREG(status->st_mode) ? open_file(path, read_plainly, &opened, &failure)
                                               : error_set(&failure, ERROR_SOURCE, "it is not a regular file");
    if (!has_header && !is_listed && !is_named_like_archive(path)) {
        search->other_count++;
        return;
    }
    ArchiveFile *file = add_file(search, path);
    file->stamp = g_steal_pointer(&stamp);
    file->header = opened.header;
    if (!has_header)
        note_problem(file, failure);
    else if (file->header.release == 0 && file->header.kind != ARCHIVE_NOT_NEEDED)
        file->problem = g_strdup_printf("it is from an unknown release of Slurm, with the protocol version %u",
                                        file->header.version);
    else if (file->header.kind == ARCHIVE_UNKNOWN)
        file->problem = g_strdup("it holds an unknown type of record");
}

static void look_in_folder(Search *search, const char *path)
{
    DIR *folder = opendir(path);
    if (folder == NULL) {
        char *problem = g_strdup_printf("the folder cannot be read: %s", g_strerror(errno));
        add_file(search, path)->problem = problem;
        return;
    }
    for (const struct dirent *entry = NULL; (entry = readdir(folder)) != NULL;) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            strcmp(entry->d_name, "lost+found") != 0)
            g_queue_push_tail(&search->waiting, g_build_filename(path, entry->d_name, NULL));
    }
    closedir(folder);
}

/* False, with errno set, if there is nothing at `path` that can be looked at. */
static bool look_at(Search *search, const char *path, bool is_listed)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    if (!g_hash_table_add(search->visited,
                          g_strdup_printf("%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino)))
        return true;
    if (S_ISDIR(status.st_mode))
        look_in_folder(search, path);
    else
        look_at_file(search, path, &status, is_listed);
    return true;
}

static gint compare_files(gconstpointer left, gconstpointer right)
{
    const ArchiveFile *a = *(ArchiveFile *const *)left, *b = *(ArchiveFile *const *)right;
    if (a->header.kind != b->header.kind)
        return COMPARE(a->header.kind, b->header.kind);
    return a->header.written != b->header.written ? COMPARE(a->header.written, b->header.written)
                                                  : strcmp(a->path, b->path);
}

GPtrArray *archive_files_find(char *const *paths, GHashTable *known, int64_t *other_count, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(archive_file_free);
    g_autoptr(GHashTable) visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Search search = {files, known, visited, G_QUEUE_INIT, 0};
    for (; *paths != NULL; paths++) {
        if (!look_at(&search, *paths, true)) {
            error_set(error, ERROR_SOURCE,
                      "cannot read the archives in %s: %s\nhint: source.archives names folders or files, such as "
                      "ArchiveDir of slurmdbd.conf",
                      *paths, g_strerror(errno));
            return NULL;
        }
        for (char *path = NULL; (path = g_queue_pop_head(&search.waiting)) != NULL; g_free(path)) {
            const char *cause = look_at(&search, path, false) ? NULL : g_strerror(errno);
            if (cause != NULL && is_named_like_archive(path))
                add_file(&search, path)->problem = g_strdup_printf("it cannot be read: %s", cause);
        }
    }
    g_ptr_array_sort(files, compare_files);
    *other_count += search.other_count;
    return g_steal_pointer(&files);
}
