/* Bytes count only if they are sure to be this attempt's; in doubt they are passed over. Only a
 * read decides where a file ends. `trouble` is shown to people who may not list the owner's
 * folders, so it never holds a name that a glob found. */
#include "daemon/output/reader/follow.h"

#include "common/duration.h"
#include "common/emit.h"
#include "common/text.h"
#include "daemon/output/reader/files.h"
#include "daemon/output/reader/harvest.h"
#include "daemon/output/reader/marks.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum { GONE_MARKS_MAX = 64 };

struct look {
    struct scanner *scanner;
    struct harvest harvest;
    int64_t started, surely_started, deadline;
    bool is_glob, first_attempt, has_patterns;
    const char *rewind;
    struct marks old, new;
    struct stat *seen;
    size_t seen_count;
    struct buffer keys;
    bool grown, touched, behind, skipped;
    struct error trouble;
};

static char chunk[SCAN_CHUNK];

static void note_trouble(struct look *look, const char *name, const char *fault)
{
    if (!*look->trouble.text)
        error_format(&look->trouble, "%.600s %s", name, fault);
}

/* Moves the mark to the file's end with no look at what lies between. */
static int pass_over(const struct file *file, struct mark *mark)
{
    int64_t end = MAX(mark->offset, file->status.st_size);
    end -= end > 0;
    for (ssize_t got = SCAN_CHUNK; got == SCAN_CHUNK; end += got) {
        if ((got = pread(file->fd, chunk, SCAN_CHUNK, end)) < 0)
            return -1;
        if (got)
            mark->inside = chunk[got - 1] != '\n' && chunk[got - 1] != '\r';
    }
    mark->offset = mark->end = end;
    return 0;
}

static int scan_file(struct look *look, const struct file *file, struct mark *mark)
{
    struct harvest *harvest = &look->harvest;
    harvest->scan.inside = mark->inside;
    for (;;) {
        ssize_t got = pread(file->fd, chunk, SCAN_CHUNK, mark->offset);
        if (got < 0)
            return -1;
        harvest->repeat = chunk + MIN(got, MAX(0, mark->counted - mark->offset));
        size_t used = scanner_feed(look->scanner, &harvest->scan, chunk, got);
        mark->end = MAX(mark->end, mark->offset + got);
        mark->offset += (int64_t)used;
        mark->counted = MAX(mark->counted, mark->offset);
        mark->inside = harvest->scan.inside;
        if (got < SCAN_CHUNK) {
            scanner_peek(look->scanner, &harvest->scan, chunk + used, got - used);
            return 0;
        }
        if (monotonic_now() >= look->deadline) {
            /* So that the next look finds more, even if nothing is added. */
            mark->end = mark->offset;
            look->behind = true;
            return 0;
        }
    }
}

/* Finds the mark that the file carries on from: its own, or that of a file it is a copy of.
 * Returns 1 if there is one. */
static int resume(struct look *look, const struct file *file, struct mark *mark, bool *grown)
{
    for (int own = 1; own >= 0; own--) {
        for (struct mark *old = look->old.items; old < look->old.items + look->old.count; old++) {
            if ((old->inode == (int64_t)file->status.st_ino) != own || (!own && !old->end))
                continue;
            int same = mark_same_tail(old, file->fd, grown);
            if (same > 0 && (*grown || !own))
                same = mark_same_head(old, file->fd);
            old->taken |= same >= 0 && (own || same);
            if (same > 0)
                *mark = *old;
            if (same)
                return same;
        }
    }
    return 0;
}

/* Whether all that a file without a mark holds was written in this attempt. */
static int is_all_new(const struct look *look, const struct file *file)
{
    bool rewritten = false;
    for (const struct mark *old = look->old.items; old < look->old.items + look->old.count; old++) {
        /* One that starts as before may have been cut back to a checkpoint. */
        int same = old->end ? mark_same_head(old, file->fd) : 0;
        if (same)
            return same < 0 ? -1 : 0;
        rewritten |= old->inode == (int64_t)file->status.st_ino;
    }
    int64_t birth = file_birth(file);
    if (rewritten)
        return 1;
    if (file->status.st_mtime < look->started || (birth && birth < look->started))
        return 0;
    return look->old.complete || (birth >= look->surely_started && look->first_attempt);
}

static int begin(struct look *look, const struct file *file, struct mark *mark)
{
    int all_new = is_all_new(look, file);
    *mark = (struct mark){.written = file->status.st_mtime >=
                                     (all_new ? look->started : look->surely_started)};
    look->touched |= mark->written;
    if (all_new)
        return all_new < 0 ? -1 : 0;
    if (pass_over(file, mark) < 0)
        return -1;
    mark->origin = mark->end;
    look->skipped |= file->status.st_mtime >= look->started && mark->end;
    return 0;
}

/* Goes back for a new pattern, or leaves behind for good what another job may have written.
 * Returns whether there is something to scan again. */
static int rewind_mark(struct look *look, const struct file *file, struct mark *mark)
{
    bool unread_too = text_equal(look->rewind, "skip");
    if (unread_too || text_equal(look->rewind, "never")) {
        mark->inside |= mark->offset < mark->end;
        mark->offset = mark->end;
        int status = unread_too ? pass_over(file, mark) : 0;
        mark->origin = mark->offset;
        look->skipped |= unread_too;
        look->touched |= unread_too;
        return status;
    }
    char before = '\n';
    if (mark->origin && pread(file->fd, &before, 1, mark->origin - 1) < 0)
        return -1;
    mark->counted = text_equal(look->rewind, "all") ? 0 : MAX(mark->counted, mark->offset);
    mark->offset = mark->origin;
    mark->inside = before != '\n' && before != '\r';
    return 1;
}

static int advance(struct look *look, const struct file *file, struct mark *mark)
{
    bool grown = false;
    int64_t modified =
        file->status.st_mtim.tv_sec % INT32_MAX * 1000000000 + file->status.st_mtim.tv_nsec;
    int resumed = resume(look, file, mark, &grown);
    int again = resumed > 0 && look->rewind ? rewind_mark(look, file, mark) : 0;
    if (resumed < 0 || again < 0 || (!resumed && begin(look, file, mark) < 0))
        return -1;
    look->touched |= resumed && mark->modified != modified;
    mark->inode = (int64_t)file->status.st_ino;
    mark->modified = modified;
    mark->presence = MARK_PRESENT;
    if (resumed && !grown && !again)
        return 0;
    int64_t end = mark->end;
    if ((look->has_patterns ? scan_file(look, file, mark) : pass_over(file, mark)) < 0)
        return -1;
    mark->written |= mark->end > end;
    look->grown |= mark->end > end;
    return mark_seal(mark, file->fd);
}

static bool is_first_sight(struct look *look, const struct stat *status)
{
    for (size_t i = 0; i < look->seen_count; i++)
        if (look->seen[i].st_ino == status->st_ino && look->seen[i].st_dev == status->st_dev)
            return false;
    APPEND(look->seen, look->seen_count) = *status;
    return true;
}

static void follow_file(struct look *look, const char *name, const char *path,
                        const struct file *file)
{
    struct mark mark = {};
    look->harvest.path = path;
    if (advance(look, file, &mark) < 0) {
        struct error fault;
        error_format(&fault, "cannot be read: %s", strerror(errno));
        note_trouble(look, name, fault.text);
        look->new.complete = false;
        if (!mark.inode)
            return;
    }
    APPEND(look->new.items, look->new.count) = mark;
    if (mark.written) {
        char key[48];
        snprintf(key, sizeof(key), "%jx:%jx", (uintmax_t)file->status.st_dev,
                 (uintmax_t)file->status.st_ino);
        emit_text(&look->keys, nullptr, key);
        emit_text(&look->keys, nullptr, path);
    }
}

/* Returns false for what a glob may match and the job cannot mean: a folder, or an old file. */
static bool follow_path(struct look *look, const char *name, const char *path)
{
    struct file file;
    struct error fault;
    if (file_open(&file, path, &fault) == 0) {
        if (is_first_sight(look, &file.status))
            follow_file(look, name, path, &file);
        close(file.fd);
        return true;
    }
    if (look->is_glob && S_ISDIR(file.status.st_mode))
        return false;
    look->new.complete &= file.absent;
    if (look->is_glob && S_ISREG(file.status.st_mode) && file.status.st_mtime < look->started)
        return false;
    note_trouble(look, name, fault.text);
    return true;
}

static void follow_name(struct look *look, const char *name)
{
    struct paths paths;
    struct error fault = {"matches no file"};
    bool found = false;
    paths_find(&paths, name, look->is_glob, &fault);
    look->new.complete &= paths.complete;
    for (size_t i = 0; i < paths.count && look->new.count < 2 * FILES_MAX; i++)
        found |= follow_path(look, name, paths.items[i]);
    if (look->new.count >= 2 * FILES_MAX)
        error_format(&fault, "and the globs before it match too many files");
    if (!found || look->new.count >= 2 * FILES_MAX) {
        note_trouble(look, name, fault.text);
        look->new.complete &= look->new.count < 2 * FILES_MAX;
    }
    paths_free(&paths);
}

/* A file that has vanished may come back, so its mark stays. */
static void keep_lost_marks(struct look *look)
{
    bool written = false;
    for (size_t i = 0; i < look->new.count; i++)
        written |= look->new.items[i].written;
    size_t room = *look->trouble.text ? FILES_MAX : GONE_MARKS_MAX;
    for (size_t i = 0; i < look->old.count; i++) {
        struct mark mark = look->old.items[i];
        if (mark.taken)
            continue;
        look->new.complete &= room > 0;
        if (!room)
            break;
        room--;
        bool awaited = mark.written && !look->grown && mark.presence != MARK_GONE;
        mark.presence = awaited ? MARK_AWAITED : MARK_GONE;
        if (awaited)
            note_trouble(look, "a file that it wrote", "has been moved or removed");
        APPEND(look->new.items, look->new.count) = mark;
    }
    if (!written)
        note_trouble(look, "no file of its output", "has been written in this attempt");
}

static void emit_flag(struct buffer *out, const char *key, bool value)
{
    if (value)
        emit_bool(out, key, true);
}

void follow(const json_t *request, struct scanner *scanner, int64_t deadline, struct buffer *out)
{
    struct look look = {
        .scanner = scanner,
        .started = json_integer_value(json_object_get(request, "started")),
        .surely_started = json_integer_value(json_object_get(request, "surely_started")),
        .deadline = deadline,
        .is_glob = json_is_true(json_object_get(request, "glob")),
        .first_attempt = json_is_true(json_object_get(request, "first_attempt")),
        .has_patterns = json_object_get(request, "fatal") || json_object_get(request, "progress"),
        .rewind = json_string_value(json_object_get(request, "rewind")),
        .new.complete = true,
    };
    harvest_start(&look.harvest, json_string_value(json_object_get(request, "nodes")));
    marks_read(&look.old, json_object_get(request, "marks"));
    emit_array(&look.keys, nullptr);
    size_t index;
    const json_t *name;
    json_array_foreach (json_object_get(request, "files"), index, name)
        follow_name(&look, json_string_value(name));
    emit_array_end(&look.keys);
    keep_lost_marks(&look);
    if (look.harvest.scan.costly)
        note_trouble(&look, "a pattern", "is too costly to be matched against some lines");

    if (*look.trouble.text)
        emit_text(out, "trouble", look.trouble.text);
    if (!marks_equal(&look.old, &look.new))
        marks_emit(out, "marks", &look.new);
    emit_raw(out, "keys", buffer_text(&look.keys));
    emit_flag(out, "active", look.grown || look.touched || look.behind);
    emit_flag(out, "behind", look.behind || look.harvest.scan.costly);
    emit_flag(out, "skipped", look.skipped);
    harvest_finish(&look.harvest, out);
    buffer_free(&look.keys);
    free(look.old.items);
    free(look.new.items);
    free(look.seen);
}
