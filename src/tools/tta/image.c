/* tta image: programs as memory images for the hardware, and back. */
#include "program/image/image.h"
#include "program/assembly.h"
#include "program/checker.h"
#include "program/image/dictionary.h"
#include "program/load.h"
#include "support/file.h"
#include "tools/tta/command.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    const char *path;
    Text text;
} OutputFile;

typedef struct {
    Invocation *invocation;
    Arena *arena;
    Diagnostics *diagnostics;
    const Machine *machine;
    const Encoding *encoding;
    const Program *program;
    ImageFormat format, data_format;
    DataLayout data;       /* `space` is that of --data, or NO_ID */
    uint64_t *data_starts; /* by SpaceId */
    const char *entity;
    uint32_t instruction_bits; /* in the image, once it is made */
    ARRAY(OutputFile) files;   /* written once all are made */
} Job;

static Text *add_file(Job *job, const char *path)
{
    ARRAY_PUSH(job->arena, job->files, (OutputFile){path, {.arena = job->arena}});
    return &ARRAY_LAST(job->files).text;
}

static bool read_format(const Job *job, const char *option, ImageFormat *format)
{
    const char *name = option_value(job->invocation, option, image_format_names[*format]);
    for (*format = 0; *format < IMAGE_FORMAT_COUNT; ++*format)
        if (strcasecmp(name, image_format_names[*format]) == 0)
            return true;
    return diagnostics_error(job->diagnostics, NOWHERE,
                             "--%s takes ascii, binary, hex, bin2n, mif, coe, array or vhdl, not '%s'",
                             option, name);
}

static bool is_data_space(const Machine *machine, SpaceId space)
{
    return space != NO_ID && space != machine_code_space(machine) &&
           machine->spaces.items[space].mau_bits <= 64;
}

/* ADDRESS for all spaces, or SPACE,ADDRESS for each. */
static bool read_data_starts(Job *job)
{
    const char *given = option_value(job->invocation, "data-start", "0");
    job->data_starts = ARENA_NEW(job->arena, uint64_t, job->machine->spaces.count);
    for (char *rest = arena_string(job->arena, given), *end; rest;) {
        const char *name = strchr(given, ',') ? strsep(&rest, ",") : NULL,
                   *number = rest ? strsep(&rest, ",") : "";
        SpaceId named = name ? machine_find_space(job->machine, name) : NO_ID;
        errno = 0;
        uint64_t address = strtoull(number, &end, strncasecmp(number, "0x", 2) == 0 ? 16 : 10);
        if (!isdigit((unsigned char)*number) || *end || errno ||
            (name && !is_data_space(job->machine, named)))
            return diagnostics_error(
                job->diagnostics, NOWHERE,
                "--data-start takes ADDRESS, or SPACE,ADDRESS for each data space, not '%s'", given);
        for (SpaceId space = 0; space < job->machine->spaces.count; space++)
            job->data_starts[space] = !name || space == named ? address : job->data_starts[space];
    }
    return true;
}

static bool read_options(Job *job)
{
    Invocation *invocation = job->invocation;
    uint64_t row_maus = 1;
    if (!read_format(job, "format", &job->format))
        return false;
    job->data_format = job->format;
    if (!read_format(job, "data-format", &job->data_format) ||
        !option_number(invocation, "row-maus", 1, 1024, &row_maus) || !read_data_starts(job))
        return false;
    /* Packed data is in address order, whatever the row. */
    job->data.row_maus = job->data_format == IMAGE_BINARY ? 1 : (uint32_t)row_maus;
    const char *space = option_value(invocation, "data", NULL);
    job->data.space = space ? machine_find_space(job->machine, space) : NO_ID;
    if (space && !is_data_space(job->machine, job->data.space))
        return diagnostics_error(job->diagnostics, NOWHERE,
                                 "the machine has no data space '%s'; 'tta info' lists them", space);
    job->entity = option_value(invocation, "entity", "tta0");
    if (!operation_name_is_valid(job->entity))
        return diagnostics_error(job->diagnostics, NOWHERE,
                                 "--entity takes a letter, then letters, digits or '_'");
    if (option_is_given(invocation, "folder") &&
        (space || option_is_given(invocation, "decode") || option_is_given(invocation, "output")))
        return diagnostics_error(
            job->diagnostics, NOWHERE,
            "--folder writes every image, so it does not go with --data, --decode or --output");
    bool compresses = option_is_given(invocation, "compress"),
         decodes = option_is_given(invocation, "decode"),
         has_dictionary = option_is_given(invocation, "dictionary");
    if ((compresses || has_dictionary) && option_is_given(invocation, "bem"))
        return diagnostics_error(
            job->diagnostics, NOWHERE,
            "a dictionary is for the core of 'tta rtl --compress', so it does not go with --bem");
    if (has_dictionary ? !decodes : compresses && decodes)
        return diagnostics_error(
            job->diagnostics, NOWHERE,
            "a compressed image is decoded with --decode --dictionary PROGRAM.tpef, the program of its core");
    return invocation->operands.count || option_is_given(invocation, "write-bem") ||
           diagnostics_error(job->diagnostics, NOWHERE,
                             "name a program, or give --write-bem; see 'tta image --help'");
}

static bool make_instruction_image(Job *job, const char *path)
{
    Image image;
    if (!image_encode(job->arena, job->encoding, job->program, &image, job->diagnostics))
        return false;
    if (option_is_given(job->invocation, "compress")) {
        const Dictionary *dictionary = dictionary_create(job->arena, job->encoding, &image);
        diagnostics_add(job->diagnostics, SEVERITY_NOTE, NOWHERE,
                        "an instruction has %u bits in place of %u, and the dictionary %" PRIu64 " in all",
                        dictionary->packed.width_bits, image.width_bits, dictionary->table_bits);
        image = dictionary->packed;
    }
    job->instruction_bits = image.width_bits;
    image_format(&image, job->format, false, arena_format(job->arena, "%s_imem_image", job->entity),
                 add_file(job, path));
    return true;
}

static bool make_data_image(Job *job, const char *path)
{
    Image image;
    job->data.first_address = job->data_starts[job->data.space];
    if (!image_encode_data(job->arena, job->program, job->data, &image, job->diagnostics))
        return false;
    const char *package = arena_format(job->arena, "%s_%s_image", job->entity,
                                       job->machine->spaces.items[job->data.space].name);
    image_format(&image, job->data_format, true, package, add_file(job, path));
    return true;
}

static const char *suffix_of(ImageFormat format)
{
    return format == IMAGE_MIF    ? ".mif"
           : format == IMAGE_COE  ? ".coe"
           : format == IMAGE_VHDL ? "_pkg.vhdl"
                                  : ".img";
}

/* With the names that generatebits gives them. A core from OpenASIP's generator needs the two small packages.
 */
static bool make_folder(Job *job, const char *folder, const char *program_path)
{
    Arena *arena = job->arena;
    const char *name = basename(program_path), *dot = strrchr(name, '.');
    const char *stem =
        arena_format(arena, "%s/%.*s", folder, (int)(dot ? (size_t)(dot - name) : strlen(name)), name);
    if (!make_instruction_image(job,
                                arena_format(arena, "%s%s%s", stem, job->format == IMAGE_VHDL ? "_imem" : "",
                                             suffix_of(job->format))))
        return false;
    for (job->data.space = 0; job->data.space < job->machine->spaces.count; job->data.space++)
        if (is_data_space(job->machine, job->data.space) && !option_is_given(job->invocation, "no-data") &&
            !make_data_image(job, arena_format(arena, "%s_%s%s", stem,
                                               job->machine->spaces.items[job->data.space].name,
                                               suffix_of(job->data_format))))
            return false;
    text_format(add_file(job, arena_format(arena, "%s/%s_imem_mau_pkg.vhdl", folder, job->entity)),
                "package %s_imem_mau is\n  constant IMEMMAUWIDTH : positive := %u;\nend %s_imem_mau;\n",
                job->entity, job->instruction_bits, job->entity);
    text_format(add_file(job, arena_format(arena, "%s/%s_imem_mau_pkg.vh", folder, job->entity)),
                "parameter IMEMMAUWIDTH = %u\n", job->instruction_bits);
    return mkdir(folder, 0777) == 0 || errno == EEXIST ||
           diagnostics_error(job->diagnostics, (Place){folder, 0}, "cannot make this folder: %s",
                             strerror(errno));
}

static bool encode(Job *job, const char *path, const char *output)
{
    job->program = program_load(job->arena, job->machine, path, job->diagnostics);
    if (!job->program || !program_check_size(job->program, job->diagnostics))
        return false;
    const char *folder = option_value(job->invocation, "folder", NULL);
    if (folder)
        return make_folder(job, folder, path);
    return job->data.space == NO_ID ? make_instruction_image(job, output) : make_data_image(job, output);
}

static bool read_image(const Job *job, const char *path, ImageFormat format, uint32_t width_bits,
                       Image *image)
{
    Text text = {.arena = job->arena};
    return file_read(path, &text, job->diagnostics) &&
           image_parse(job->arena, format, width_bits, path, text_string(&text), text.length, image,
                       job->diagnostics);
}

static bool read_instructions(const Job *job, const char *path, Image *image)
{
    const char *source = option_value(job->invocation, "dictionary", NULL);
    if (!source)
        return read_image(job, path, job->format, job->encoding->width_bits, image);
    const Program *program = program_load(job->arena, job->machine, source, job->diagnostics);
    const Dictionary *dictionary =
        program ? dictionary_of_program(job->arena, program, job->diagnostics) : NULL;
    Image packed;
    return dictionary && read_image(job, path, job->format, dictionary->packed.width_bits, &packed) &&
           dictionary_expand(job->arena, dictionary, &packed, path, image, job->diagnostics);
}

static bool decode(Job *job, const char *path, const char *output)
{
    bool is_data = job->data.space != NO_ID;
    job->data.first_address = is_data ? job->data_starts[job->data.space] : 0;
    Image image;
    if (is_data
            ? !read_image(job, path, job->data_format,
                          job->data.row_maus * job->machine->spaces.items[job->data.space].mau_bits, &image)
            : !read_instructions(job, path, &image))
        return false;
    Program program = {.machine = job->machine};
    if (is_data)
        image_decode_data(job->arena, &image, job->data, &program);
    else if (!image.row_count)
        return diagnostics_error(job->diagnostics, (Place){path, 0}, "the image has no instruction");
    else if (!image_decode(job->arena, job->encoding, &image, path, &program, job->diagnostics))
        return false;
    assembly_format(&program, false, add_file(job, output));
    return true;
}

static int run(Invocation *invocation)
{
    Job job = {invocation, invocation->arena, invocation->diagnostics, .machine = invocation->machine};
    if (!read_options(&job))
        return STATUS_USAGE;
    const char *bem = option_value(invocation, "bem", NULL),
               *new_bem = option_value(invocation, "write-bem", NULL);
    job.encoding = bem ? bem_load(job.arena, job.machine, bem, job.diagnostics)
                       : encoding_default(job.arena, job.machine, job.diagnostics);
    if (!job.encoding)
        return STATUS_FAILURE;
    if (new_bem)
        bem_format(job.encoding, add_file(&job, new_bem));
    ARRAY_EACH (path, invocation->operands)
        if (!(option_is_given(invocation, "decode") ? decode : encode)(
                &job, *path, option_value(invocation, "output", "-")))
            return STATUS_FAILURE;
    StringArray paths = {0};
    ARRAY_EACH (file, job.files)
        ARRAY_PUSH(job.arena, paths, file->path);
    if (!file_check_outputs(paths, invocation->inputs, job.diagnostics))
        return STATUS_FAILURE;
    ARRAY_EACH (file, job.files)
        if (!file_write(file->path, text_string(&file->text), file->text.length, job.diagnostics))
            return STATUS_FAILURE;
    return STATUS_SUCCESS;
}

const Command image_command = {
    .summary = "make memory images for the hardware, or decode one",
    .usage = "-a MACHINE.adf [OPTION...] [PROGRAM.tpef]",
    .description =
        "Prints a program's instruction image, in the encoding that OpenASIP's ProGe builds cores for.\n"
        "The formats are ascii (the default), binary, hex, bin2n, mif, coe, array and vhdl.\n",
    .example = "  tta image -a machine.adf hello.tpef > hello.img\n"
               "  tta image -a machine.adf -f mif -w 4 --folder images hello.tpef\n"
               "  tta image -a machine.adf --decode hello.img\n"
               "  tta image -a machine.adf --write-bem machine.bem\n",
    .adf = ADF_REQUIRED,
    .options =
        (const CommandOption[]){
            {"output", 'o', "FILE", "write there, not to standard output"},
            {"format", 'f', "FORMAT", "of the images"},
            {"data", 0, "SPACE", "the image of that data space, in place of the instructions"},
            {"data-format", 0, "FORMAT", "of data images, if it differs"},
            {"row-maus", 'w', "N", "MAUs in a row of a data image (default 1)"},
            {"data-start", 0, "ADDRESS",
             "the first address of data images (default 0); or SPACE,ADDRESS,..."},
            {"folder", 'd', "FOLDER", "write every image there, and the HDL packages"},
            {"no-data", 0, NULL, "with --folder: leave the data images out"},
            {"entity", 'e', "NAME", "the prefix of HDL packages (default tta0)"},
            {"compress", 0, NULL, "by a dictionary, for the core of 'tta rtl --compress'"},
            {"bem", 'b', "FILE", "use this encoding, not the default one"},
            {"write-bem", 0, "FILE", "write the encoding as a BEM file"},
            {"decode", 0, NULL, "the argument is an image: print it as assembly"},
            {"dictionary", 0, "FILE", "with --decode: the image is compressed, by this program's dictionary"},
            {0}},
    .other_output = "write-bem",
    .most_operands = 1,
    .run = run,
};
