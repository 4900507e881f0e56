/* tta job: what GNU Parallel and Slurm run. */
#include "suite/job.h"
#include "tools/tta/command.h"

static int run(Invocation *invocation)
{
    Text result = {.arena = invocation->arena};
    if (!job_run_file(invocation->operands.items[0], &result, invocation->diagnostics))
        return STATUS_FAILURE;
    return command_write_output(invocation, &result);
}

const Command job_command = {
    .summary = "run one job of 'tta test --via' or 'tta explore --via'",
    .usage = "[-o RESULT] JOB",
    .description =
        "Compiles and simulates what a job file holds, and writes the result as JSON. A job needs no other\n"
        "file. It may hold behaviour plug-ins, which run as host code: run only jobs that you trust.\n",
    .example = "  tta job 0.job -o 0.result\n",
    .options =
        (const CommandOption[]){{"output", 'o', "FILE", "where to write the result (standard output)"}, {0}},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
