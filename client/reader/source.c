#include "reader/source.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "lib/text.h"

enum { CHUNK = 1 << 16, SAMPLE_BYTES = 4 << 20, SAMPLE_SECONDS = 2, PATIENCE_MS = 250 };

#define NO_CONVERTER ((iconv_t)-1)

struct Source {
    int fd;
    off_t start; /* where a regular file was when opened; -1 for a pipe */
    Text sample; /* a pipe's first bytes, or a file's first chunk */
    size_t replayed;
    bool rehearsing, pipe_ended, ended, undecodable, after_return, marked_utf8, midline;
    bool breaks_json, broken; /* the last line given was a piece, ended by a zero in place of " */
    iconv_t converter;        /* for the whole input, if its encoding is known and is not UTF-8 */
    iconv_t validator, windows;
    Text raw, decoded, mended;
    size_t taken, scanned; /* within `decoded` */
    size_t number, first_utf8, first_windows;
    SourceIdle *idle;
    void *context;
};

static bool is_ready(const Source *source, int milliseconds) {
    struct pollfd waiting = {.fd = source->fd, .events = POLLIN};
    return poll(&waiting, 1, milliseconds) > 0;
}

static ssize_t read_into(const Source *source, Text *text) {
    char chunk[CHUNK];
    ssize_t size;
    do {
        size = read(source->fd, chunk, sizeof chunk);
    } while (size < 0 && errno == EINTR);
    coppice_text_append(text, chunk, size > 0 ? (size_t)size : 0);
    memory_check(text->failed ? NULL : text);
    return size;
}

/* A live stream may pause for hours, so the sample ends early once it holds a row. */
static bool take_sample(Source *source) {
    time_t deadline = 0;
    while (source->sample.size < SAMPLE_BYTES) {
        const char *text = text_string(&source->sample);
        const char *first = memchr(text, '\n', source->sample.size);
        if (first && (*text == '{' || first != memrchr(text, '\n', source->sample.size))) {
            deadline = deadline ? deadline : time(NULL) + SAMPLE_SECONDS;
            if (time(NULL) > deadline || !is_ready(source, 2 * PATIENCE_MS)) {
                break;
            }
        }
        ssize_t size = read_into(source, &source->sample);
        if (size <= 0) {
            source->pipe_ended = true;
            return size == 0;
        }
    }
    return true;
}

static bool starts_with(const Text *text, const char *bytes, size_t size) {
    return text->size >= size && !memcmp(text_string(text), bytes, size);
}

static const char *binary_advice(const Text *head) {
    if (starts_with(head, "PK\3\4", 4) || starts_with(head, "\xd0\xcf\x11\xe0", 4)) {
        return "this is a spreadsheet or a zip archive; save the sheet as CSV";
    }
    if (starts_with(head, "\x1f\x8b", 2) || starts_with(head, "\x28\xb5\x2f\xfd", 4) ||
        starts_with(head, "\xfd\x37zXZ", 5)) {
        return "this file is compressed; unpack it into a pipe, as in: zcat FILE | coppice ...";
    }
    return starts_with(head, "PAR1\x15", 5) ? "this is a Parquet file; export it as CSV" : NULL;
}

/* Without a byte-order mark, UTF-16 shows in the zero half of each ASCII character. */
static const char *wide_encoding(const Text *head) {
    if (starts_with(head, "\xff\xfe\0\0", 4) || starts_with(head, "\0\0\xfe\xff", 4)) {
        return head->data[0] ? "UTF-32LE" : "UTF-32BE";
    }
    size_t zeros[2] = {0, 0}, size = head->size < 256 ? head->size : 256;
    for (size_t i = 0; i < size; i++) {
        zeros[i % 2] += !head->data[i];
    }
    if (starts_with(head, "\xff\xfe", 2) || (zeros[1] > size / 8 && zeros[0] < zeros[1] / 4)) {
        return "UTF-16LE";
    }
    if (starts_with(head, "\xfe\xff", 2) || (zeros[0] > size / 8 && zeros[1] < zeros[0] / 4)) {
        return "UTF-16BE";
    }
    return NULL;
}

static ReadResult start(Source *source, const char *path, const char *encoding, Problem *problem) {
    struct stat status;
    source->fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
    if (source->fd < 0 || fstat(source->fd, &status) != 0) {
        return problem_fail(problem, 0, "%s", strerror(errno));
    }
    source->start = S_ISREG(status.st_mode) ? lseek(source->fd, 0, SEEK_CUR) : -1;
    if (source->start < 0 ? !take_sample(source) : read_into(source, &source->sample) < 0) {
        return problem_fail(problem, 0, "%s", strerror(errno));
    }
    if (binary_advice(&source->sample)) {
        return problem_fail(problem, 0, "%s", binary_advice(&source->sample));
    }
    source->marked_utf8 = starts_with(&source->sample, "\xef\xbb\xbf", 3);
    encoding = encoding ? encoding : wide_encoding(&source->sample);
    if (encoding && (source->converter = iconv_open("UTF-8", encoding)) == NO_CONVERTER) {
        return problem_fail(problem, 0, "the encoding \"%s\" is unknown; see iconv --list",
                            encoding);
    }
    source->validator = iconv_open("UTF-16LE", "UTF-8");
    source->windows = iconv_open("UTF-8", "WINDOWS-1252");
    source_rewind(source);
    return READ_OK;
}

Source *source_open(const char *path, const char *encoding, Problem *problem) {
    Source *source = memory_check(malloc(sizeof *source));
    *source = (Source){.rehearsing = true,
                       .converter = NO_CONVERTER,
                       .validator = NO_CONVERTER,
                       .windows = NO_CONVERTER};
    if (start(source, path, encoding, problem) != READ_OK) {
        source_close(source);
        return NULL;
    }
    return source;
}

void source_close(Source *source) {
    if (!source) {
        return;
    }
    iconv_t converters[] = {source->converter, source->validator, source->windows};
    for (size_t i = 0; i < 3; i++) {
        if (converters[i] != NO_CONVERTER) {
            iconv_close(converters[i]);
        }
    }
    if (source->fd >= 0) {
        close(source->fd);
    }
    coppice_text_finish(&source->sample);
    coppice_text_finish(&source->raw);
    coppice_text_finish(&source->decoded);
    coppice_text_finish(&source->mended);
    free(source);
}

void source_rewind(Source *source) {
    if (source->start >= 0) {
        lseek(source->fd, source->start + (off_t)source->sample.size, SEEK_SET);
    }
    if (source->converter != NO_CONVERTER) {
        iconv(source->converter, NULL, NULL, NULL, NULL);
    }
    coppice_text_cut(&source->raw, 0);
    coppice_text_cut(&source->decoded, 0);
    source->replayed = source->taken = source->scanned = source->number = 0;
    source->ended = source->undecodable = source->after_return = source->midline = source->broken =
        false;
}

void source_begin(Source *source, SourceIdle *idle, void *context) {
    source_rewind(source);
    source->rehearsing = false;
    source->idle = idle;
    source->context = context;
}

void source_break_json(Source *source, bool breaks) {
    source->breaks_json = breaks;
}

bool source_is_sample(const Source *source) {
    return source->rehearsing && source->start < 0 && !source->pipe_ended;
}

bool source_ended_midline(const Source *source) {
    return source->midline;
}

bool source_guessed(const Source *source) {
    return source->first_windows;
}

/* Converts as much as it can, and returns how many bytes are left; errno then says why. */
static size_t convert(iconv_t converter, const char *bytes, size_t size, Text *out) {
    char *in = (char *)bytes;
    int cause = converter == NO_CONVERTER ? EILSEQ : E2BIG;
    while (size && cause == E2BIG) {
        char chunk[4096], *end = chunk;
        size_t room = sizeof chunk;
        cause = iconv(converter, &in, &size, &end, &room) == (size_t)-1 ? errno : 0;
        coppice_text_append(out, chunk, (size_t)(end - chunk));
    }
    errno = cause;
    return size;
}

/* A converter may hold back a letter, to see whether an accent follows. */
static void flush(iconv_t converter, Text *out) {
    char held[64], *end = held;
    size_t room = sizeof held;
    iconv(converter, NULL, NULL, &end, &room);
    coppice_text_append(out, held, (size_t)(end - held));
}

static void drop_front(Text *text, size_t size) {
    if (size) {
        memmove(text->data, text->data + size, text->size - size);
        coppice_text_cut(text, text->size - size);
    }
}

static ReadResult fetch(Source *source, Text *into, Problem *problem) {
    size_t left = source->sample.size - source->replayed;
    if (left) {
        size_t size = left < CHUNK ? left : CHUNK;
        coppice_text_append(into, source->sample.data + source->replayed, size);
        source->replayed += size;
        return READ_OK;
    }
    if (source_is_sample(source)) {
        return READ_END;
    }
    for (int wait = 0; source->idle && !source->pipe_ended && !is_ready(source, wait);) {
        if (!source->idle(source->context)) {
            return READ_END;
        }
        wait = PATIENCE_MS;
    }
    ssize_t size = source->pipe_ended ? 0 : read_into(source, into);
    source->ended = size == 0;
    return size < 0 ? problem_fail(problem, source->number + 1, "%s", strerror(errno)) : READ_OK;
}

static ReadResult refill(Source *source, Problem *problem) {
    drop_front(&source->decoded, source->taken);
    source->scanned -= source->taken;
    source->taken = 0;
    if (source->decoded.size > SOURCE_LINE_LIMIT) {
        return problem_fail(problem, source->number + 1, "the line is longer than 16 MiB");
    }
    if (source->undecodable) {
        return problem_fail(problem, source->number + 1,
                            "the text is cut short or is not in its encoding; check --encoding");
    }
    bool converts = source->converter != NO_CONVERTER;
    ReadResult result = fetch(source, converts ? &source->raw : &source->decoded, problem);
    if (converts) {
        size_t left =
            convert(source->converter, source->raw.data, source->raw.size, &source->decoded);
        source->undecodable = left && (errno == EILSEQ || source->ended);
        drop_front(&source->raw, source->raw.size - left);
        if (source->ended) {
            flush(source->converter, &source->decoded);
        }
    }
    memory_check(source->decoded.failed || source->raw.failed ? NULL : source);
    return result;
}

static size_t longest_high_run(const Line *line) {
    size_t longest = 0;
    for (size_t i = 0, run = 0; i < line->size; i++) {
        run = (unsigned char)line->text[i] >= 0x80 ? run + 1 : 0;
        longest = run > longest ? run : longest;
    }
    return longest;
}

/* Western text has few accents in a row; other scripts' code pages have nothing but high bytes. */
static ReadResult settle_encoding(Source *source, Line *line, Problem *problem) {
    size_t run = source->converter == NO_CONVERTER ? longest_high_run(line) : 0;
    if (!run) {
        return READ_OK;
    }
    coppice_text_cut(&source->mended, 0);
    bool is_utf8 = !convert(source->validator, line->text, line->size, &source->mended);
    size_t *first = is_utf8 ? &source->first_utf8 : &source->first_windows;
    *first = *first ? *first : line->number;
    if (source->first_windows && (source->first_utf8 || source->marked_utf8)) {
        return problem_fail(problem, source->first_windows,
                            "this line is not UTF-8, though line %zu is; mend it, or name one "
                            "encoding with --encoding",
                            source->marked_utf8 ? 1 : source->first_utf8);
    }
    if (is_utf8) {
        return READ_OK;
    }
    coppice_text_cut(&source->mended, 0);
    if (run > 3 || convert(source->windows, line->text, line->size, &source->mended)) {
        return problem_fail(problem, line->number,
                            "the text is neither UTF-8 nor Windows-1252; name its encoding, as in "
                            "--encoding windows-1251 or --encoding shift_jis");
    }
    line->text = memory_check(source->mended.failed ? NULL : source->mended.data);
    line->size = source->mended.size;
    return READ_OK;
}

/* Moves `scanned` to the next line end, if there is one. */
static bool find_line_end(Source *source) {
    const char *text = text_string(&source->decoded);
    size_t size = source->decoded.size;
    if (source->after_return && source->taken < size) {
        source->scanned = source->taken += text[source->taken] == '\n';
        source->after_return = false;
    }
    while (source->scanned < size && text[source->scanned] != '\n' &&
           text[source->scanned] != '\r') {
        source->scanned++;
    }
    return source->scanned < size;
}

/* Moves `scanned` back to a quote between a brace and a name. That cannot be within a string, nor
 * the end of one. */
static bool find_break(Source *source) {
    if (!source->breaks_json || source->scanned - source->taken < 2 * (size_t)CHUNK) {
        return false;
    }
    const char *text = source->decoded.data;
    for (size_t at = source->scanned - 2; at > source->scanned - 2 * (size_t)CHUNK; at--) {
        if (text[at] == '"' && text[at - 1] == '{' &&
            (isalpha((unsigned char)text[at + 1]) || text[at + 1] == '_')) {
            source->scanned = at;
            return source->broken = true;
        }
    }
    return false;
}

ReadResult source_next(Source *source, Line *line, Problem *problem) {
    if (source->broken) {
        source->decoded.data[source->scanned = --source->taken] = '"';
        source->broken = false;
        source->number--;
    }
    while (!find_line_end(source) && !find_break(source)) {
        if (source->ended && !source->undecodable) {
            if (source->taken == source->decoded.size) {
                return READ_END;
            }
            source->midline = true;
            coppice_text_add(&source->decoded, "\n");
            memory_check(source->decoded.failed ? NULL : source);
            continue;
        }
        ReadResult result = refill(source, problem);
        if (result != READ_OK) {
            return result;
        }
    }
    char *text = source->decoded.data + source->taken;
    *line = (Line){text, source->scanned - source->taken, ++source->number};
    source->after_return = text[line->size] == '\r';
    text[line->size] = '\0';
    source->taken = ++source->scanned;
    /* Files joined with cat have a byte-order mark at each seam. */
    if (!strncmp(text, "\xef\xbb\xbf", 3)) {
        line->text += 3;
        line->size -= 3;
    }
    if (strlen(line->text) != line->size) {
        return problem_fail(problem, line->number, "there is a zero byte, so this is not text");
    }
    return settle_encoding(source, line, problem);
}
