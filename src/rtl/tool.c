#include "rtl/tool.h"

#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { QUOTED_BYTES = 1500 };

static const char *log_path(Arena *arena, Tool tool)
{
    return arena_format(arena, "%s/%s.log", tool.folder, basename(tool.arguments[0]));
}

pid_t tool_start(Arena *arena, Tool tool, Diagnostics *diagnostics)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (tool.passed_descriptor)
        posix_spawn_file_actions_adddup2(&actions, tool.passed_descriptor, TOOL_PASSED_DESCRIPTOR);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log_path(arena, tool),
                                     O_WRONLY | O_CREAT | O_TRUNC, 0666);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addchdir_np(&actions, tool.folder);
    pid_t process;
    int error =
        posix_spawnp(&process, tool.arguments[0], &actions, NULL, (char *const *)tool.arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (!error)
        return process;
    diagnostics_error(diagnostics, NOWHERE, "cannot run %s: %s; install the package %s", tool.arguments[0],
                      strerror(error), tool.package);
    return 0;
}

const char *tool_finish(Arena *arena, Tool tool, pid_t process, Diagnostics *diagnostics)
{
    int status = -1;
    while (waitpid(process, &status, 0) < 0 && errno == EINTR)
        continue;
    Text log = {.arena = arena};
    if (!file_read(log_path(arena, tool), &log, diagnostics))
        return NULL;
    if (status == 0)
        return text_string(&log);
    const char *end = text_string(&log) + (log.length > QUOTED_BYTES ? log.length - QUOTED_BYTES : 0);
    if (end > text_string(&log) && strchr(end, '\n'))
        end = strchr(end, '\n') + 1;
    diagnostics_error(diagnostics, NOWHERE, "%s failed; its last words were:\n%s",
                      basename(tool.arguments[0]), end);
    return NULL;
}

const char *tool_run(Arena *arena, Tool tool, Diagnostics *diagnostics)
{
    pid_t process = tool_start(arena, tool, diagnostics);
    return process ? tool_finish(arena, tool, process, diagnostics) : NULL;
}
