/* No word of the mailbox is trusted: each address is checked against the memory, and each descriptor is one
 * of the program's own numbering. What a request gives depends on the files alone, not on how the host
 * delivers them, so a run takes the same cycles every time. */
#include "sim/engine/host_requests.h"

#include "runtime/libc/host_protocol.h"
#include "sim/code_map.h"
#include "sim/engine/host_folders.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DESCRIPTOR_LIMIT = 64, CLOSED = -1 };

typedef struct Requests {
    Simulator *simulator;
    const HostOptions *options;
    Memory *memory;
    uint64_t mailbox;
    uint32_t word_bytes;
    Folders folders;
    int files[DESCRIPTOR_LIMIT]; /* the host's descriptors, by the program's */
    HostAnswer last_answer;
} Requests;

static uint64_t load_word(const Requests *requests, uint64_t address)
{
    return memory_read(requests->memory, address, requests->word_bytes,
                       !requests->simulator->machine->little_endian);
}

static void store_word(const Requests *requests, uint64_t address, uint64_t word)
{
    memory_write(requests->memory, address, requests->word_bytes,
                 !requests->simulator->machine->little_endian, word);
}

/* NULL unless the memory holds them all. */
static char *find_bytes(const Requests *requests, uint64_t address, uint64_t size_bytes)
{
    const Memory *memory = requests->memory;
    return memory_holds(memory, address, size_bytes) ? (char *)memory->cells + (address - memory->first)
                                                     : NULL;
}

static const char *find_string(const Requests *requests, uint64_t address)
{
    for (uint64_t size_bytes = 1; size_bytes <= PATH_MAX; size_bytes++) {
        const char *text = find_bytes(requests, address, size_bytes);
        if (!text || !text[size_bytes - 1])
            return text;
    }
    return NULL;
}

static int find_file(const Requests *requests, uint64_t descriptor)
{
    return descriptor < DESCRIPTOR_LIMIT ? requests->files[descriptor] : CLOSED;
}

static int64_t or_error(int64_t result)
{
    return result < 0 ? -errno : result;
}

static int64_t open_file(Requests *requests, const char *path, uint64_t mode)
{
    int descriptor = HOST_STANDARD_DESCRIPTORS;
    while (descriptor < DESCRIPTOR_LIMIT && requests->files[descriptor] != CLOSED)
        descriptor++;
    if (descriptor == DESCRIPTOR_LIMIT)
        return -EMFILE;
    int flags = (!(mode & HOST_WRITES) ? O_RDONLY
                 : mode & HOST_READS   ? O_RDWR
                                       : O_WRONLY) |
                (mode & HOST_CREATES ? O_CREAT : 0) | (mode & HOST_TRUNCATES ? O_TRUNC : 0) |
                (mode & HOST_APPENDS ? O_APPEND : 0) | (mode & HOST_IS_NEW ? O_EXCL : 0);
    int file = folders_open_file(&requests->folders, path, flags);
    if (file < 0)
        return file;
    requests->files[descriptor] = file;
    return descriptor;
}

static int64_t close_file(Requests *requests, uint64_t descriptor)
{
    int file = find_file(requests, descriptor);
    if (file == CLOSED)
        return -EBADF;
    requests->files[descriptor] = CLOSED;
    return or_error(close(file));
}

/* So that a prompt comes before its answer, and a message after what was printed before it. */
static void flush_output(const Requests *requests)
{
    if (requests->simulator->options.output_stream)
        fflush(requests->simulator->options.output_stream);
}

/* Returns false if the user interrupts first. A session holds that signal back while it runs. */
static bool await_input(int file)
{
    enum { GLANCE_MILLISECONDS = 100 };
    sigset_t pending;
    while (poll(&(struct pollfd){file, POLLIN, 0}, 1, GLANCE_MILLISECONDS) == 0)
        if (sigpending(&pending) == 0 && sigismember(&pending, SIGINT))
            return false;
    return true;
}

/* All of it, but at the end of a file or of a line from a terminal. */
static int64_t transfer(int file, char *bytes, uint64_t size_bytes, bool writes)
{
    uint64_t done = 0;
    while (done < size_bytes) {
        if (!writes && !await_input(file))
            return -EINTR;
        ssize_t count = writes ? write(file, bytes + done, size_bytes - done)
                               : read(file, bytes + done, size_bytes - done);
        if (count < 0)
            return done ? (int64_t)done : -errno;
        done += count;
        if (!count || (done < size_bytes && isatty(file)))
            break;
    }
    return (int64_t)done;
}

static int64_t write_standard(const Requests *requests, bool is_error, const char *bytes, uint64_t size_bytes)
{
    const SimulatorOptions *options = &requests->simulator->options;
    Text *text = is_error ? options->host.errors : options->output;
    FILE *stream = is_error ? options->host.error_stream : options->output_stream;
    if (is_error && !text && !stream)
        return HOST_ABSENT;
    if (is_error)
        flush_output(requests);
    if (text)
        text_append_bytes(text, bytes, size_bytes);
    else if (stream && fwrite(bytes, 1, size_bytes, stream) != size_bytes)
        return -EIO;
    return (int64_t)size_bytes;
}

static int64_t read_or_write(const Requests *requests, bool writes, uint64_t descriptor, uint64_t address,
                             uint64_t size_bytes)
{
    char *bytes = find_bytes(requests, address, size_bytes);
    int file = find_file(requests, descriptor);
    if (!bytes)
        return size_bytes ? -EFAULT : 0;
    if (writes && (descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO))
        return write_standard(requests, descriptor == STDERR_FILENO, bytes, size_bytes);
    if (descriptor != STDIN_FILENO)
        return file == CLOSED ? -EBADF : transfer(file, bytes, size_bytes, writes);
    if (writes)
        return -EBADF;
    flush_output(requests);
    return file == CLOSED ? 0 : transfer(file, bytes, size_bytes, false);
}

static int64_t seek(const Requests *requests, uint64_t descriptor, uint64_t offset, uint64_t origin)
{
    if (descriptor < HOST_STANDARD_DESCRIPTORS && find_file(requests, descriptor) == CLOSED)
        return -ESPIPE;
    return origin > SEEK_END
               ? -EINVAL
               : or_error(lseek(find_file(requests, descriptor),
                                (off_t)bits_sign_extend(offset, 8 * requests->word_bytes), (int)origin));
}

static int64_t measure(const Requests *requests, uint64_t descriptor)
{
    struct stat status;
    return fstat(find_file(requests, descriptor), &status) != 0 ? -errno : status.st_size;
}

static const char *argument_at(const HostOptions *options, uint32_t index)
{
    return index                   ? options->arguments.items[index - 1]
           : options->program_name ? options->program_name
                                   : "program";
}

/* The pointers, a null one, and then the strings. The size keeps the heap aligned. */
static int64_t give_arguments(const Requests *requests, uint64_t address)
{
    uint32_t count = requests->options->arguments.count + 1, word_bytes = requests->word_bytes;
    uint64_t offset = (uint64_t)(count + 1) * word_bytes, size_bytes = offset;
    for (uint32_t index = 0; index < count; index++)
        size_bytes += strlen(argument_at(requests->options, index)) + 1;
    if (!address)
        return (int64_t)bits_align_up(size_bytes, 2 * (uint64_t)word_bytes);
    char *bytes = find_bytes(requests, address, size_bytes);
    if (!bytes)
        return -EFAULT;
    for (uint32_t index = 0; index < count; index++) {
        store_word(requests, address + (uint64_t)index * word_bytes, address + offset);
        offset = stpcpy(bytes + offset, argument_at(requests->options, index)) + 1 - bytes;
    }
    store_word(requests, address + (uint64_t)count * word_bytes, 0);
    return count;
}

static int64_t use_paths(Requests *requests, const uint64_t *words)
{
    const char *path = find_string(requests, words[HOST_FIRST]);
    const char *other = words[HOST_REQUEST] == HOST_RENAME ? find_string(requests, words[HOST_SECOND]) : path;
    if (!path || !other)
        return -EFAULT;
    return words[HOST_REQUEST] == HOST_OPEN     ? open_file(requests, path, words[HOST_SECOND])
           : words[HOST_REQUEST] == HOST_REMOVE ? folders_remove(&requests->folders, path)
                                                : folders_rename(&requests->folders, path, other);
}

/* Returns what the protocol does, but with the host's own errors. */
static int64_t answer(Requests *requests, const uint64_t *words, uint64_t cycles)
{
    uint64_t first = words[HOST_FIRST], second = words[HOST_SECOND], third = words[HOST_THIRD];
    switch (words[HOST_REQUEST]) {
    case HOST_OPEN:
    case HOST_REMOVE:
    case HOST_RENAME:
        return use_paths(requests, words);
    case HOST_CLOSE:
        return close_file(requests, first);
    case HOST_READ:
    case HOST_WRITE:
        return read_or_write(requests, words[HOST_REQUEST] == HOST_WRITE, first, second, third);
    case HOST_SEEK:
        return seek(requests, first, second, third);
    case HOST_SIZE:
        return measure(requests, first);
    case HOST_CYCLES:
        store_word(requests, requests->mailbox + (uint64_t)HOST_FIRST * requests->word_bytes, cycles);
        return 0;
    case HOST_ARGUMENTS:
        return give_arguments(requests, first);
    default:
        return HOST_ABSENT;
    }
}

/* newlib numbers the first errors as Linux does. */
static int64_t newlib_error(int64_t error)
{
    enum { NEWLIB_NAME_TOO_LONG = 91, NEWLIB_LOOP = 92, NEWLIB_OVERFLOW = 139 };
    return error <= ERANGE         ? error
           : error == ENAMETOOLONG ? NEWLIB_NAME_TOO_LONG
           : error == ELOOP        ? NEWLIB_LOOP
           : error == EOVERFLOW    ? NEWLIB_OVERFLOW
                                   : EIO;
}

void requests_serve(Simulator *simulator, uint64_t cycles)
{
    Requests *requests = simulator->requests;
    uint64_t words[HOST_RESULT];
    for (uint64_t index = 0; index < HOST_RESULT; index++)
        words[index] = load_word(requests, requests->mailbox + index * requests->word_bytes);
    int64_t result = answer(requests, words, cycles);
    bool has_read = words[HOST_REQUEST] == HOST_READ && result > 0,
         has_arguments = words[HOST_REQUEST] == HOST_ARGUMENTS && words[HOST_FIRST] && result > 0;
    requests->last_answer.ranges[1].address = words[has_read ? HOST_SECOND : HOST_FIRST];
    requests->last_answer.ranges[1].size_bytes = has_read        ? result
                                                 : has_arguments ? give_arguments(requests, 0)
                                                                 : 0;
    if (result > (int64_t)bits_mask(8 * requests->word_bytes - 1))
        result = -EOVERFLOW;
    store_word(requests, requests->mailbox + (uint64_t)HOST_RESULT * requests->word_bytes,
               result < 0 && result != HOST_ABSENT ? -newlib_error(-result) : result);
    simulator->outcome.refused_path = requests->folders.refused_path;
}

const HostAnswer *requests_last_answer(const Simulator *simulator)
{
    return &simulator->requests->last_answer;
}

static bool open_input(Requests *requests, Diagnostics *diagnostics)
{
    const char *path = requests->options->input_path;
    if (!path)
        return true;
    int file = requests->files[STDIN_FILENO] =
        strcmp(path, "-") != 0 ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    struct stat status;
    int error = file < 0 || fstat(file, &status) != 0 ? errno : S_ISDIR(status.st_mode) ? EISDIR : 0;
    return !error || diagnostics_error(diagnostics, (Place){path, 0}, "cannot read the program's input: %s",
                                       strerror(error));
}

/* Returns whether the program has one. */
static bool find_mailbox(Requests *requests)
{
    Simulator *simulator = requests->simulator;
    const Symbol *procedure = code_find_symbol(simulator->program, SYMBOL_PROCEDURE, HOST_PROCEDURE),
                 *mailbox = code_find_symbol(simulator->program, SYMBOL_DATA, HOST_MAILBOX);
    if (!procedure || !mailbox || mailbox->space == NO_ID)
        return false;
    requests->memory = &simulator->memories[mailbox->space];
    requests->mailbox = mailbox->address;
    if (requests->memory->mau_bits != 8 || !memory_holds(requests->memory, mailbox->address,
                                                         (uint64_t)HOST_MAILBOX_WORDS * requests->word_bytes))
        return false;
    simulator->request_address = procedure->address;
    requests->last_answer = (HostAnswer){
        mailbox->space, {{mailbox->address, (uint64_t)HOST_MAILBOX_WORDS * requests->word_bytes}}};
    return true;
}

bool requests_open(Simulator *simulator, Diagnostics *diagnostics)
{
    const HostOptions *options = &simulator->options.host;
    Requests *requests = simulator->requests = ARENA_NEW(simulator->arena, Requests, 1);
    *requests = (Requests){
        .simulator = simulator, .options = options, .word_bytes = simulator->machine->word_bits / 8};
    for (int descriptor = 0; descriptor < DESCRIPTOR_LIMIT; descriptor++)
        requests->files[descriptor] = CLOSED;
    simulator->request_address = UINT64_MAX;
    if (!open_input(requests, diagnostics) ||
        !folders_open(simulator->arena, options, &requests->folders, diagnostics))
        return false;
    if (!options->is_absent && !find_mailbox(requests) &&
        (options->input_path || options->arguments.count || requests->folders.list.count))
        diagnostics_add(diagnostics, SEVERITY_WARNING, NOWHERE,
                        "the program reads no input, arguments or files; if it should, compile it again, "
                        "without --no-host");
    return true;
}

void requests_close(Simulator *simulator)
{
    Requests *requests = simulator->requests;
    if (!requests)
        return;
    for (uint64_t descriptor = 0; descriptor < DESCRIPTOR_LIMIT; descriptor++)
        close_file(requests, descriptor);
    folders_close(&requests->folders);
}
