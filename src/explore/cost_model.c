/* The cost model as a file. */
#include "explore/cost.h"

#include "machine/operation.h"
#include "sim/json.h"
#include "support/document.h"

#include <string.h>

static const char format_name[] = "tta-cost-model";

static const struct {
    const char *section, *key;
    double value;
} keys[] = {
#define COST(NAME, section, key, value) {section, key, value},
#include "explore/cost.def"
#undef COST
};

static bool read_entry(Arena *arena, Place place, const char *section, const char *key, const json_t *value,
                       CostModel *model, Diagnostics *diagnostics)
{
    double number = json_number_value(value);
    if (!json_is_number(value) || number < 0 || number > 1e12)
        return diagnostics_error(diagnostics, place, "\"%s\" must be a number from 0 to 1e12", key);
    if (strcmp(section, "operations") == 0) {
        ARRAY_PUSH(arena, model->operations, (OperationArea){operation_fold_name(arena, key), number});
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(keys[i].section, section) == 0 && strcmp(keys[i].key, key) == 0) {
            model->values[i] = number;
            return true;
        }
    return diagnostics_error(diagnostics, place,
                             "there is no \"%s\" in \"%s\"; 'tta cost --print-model' lists the keys", key,
                             section);
}

CostModel cost_model_default(void)
{
    CostModel model = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        model.values[i] = keys[i].value;
    return model;
}

bool cost_model_load(Arena *arena, const char *path, CostModel *model, Diagnostics *diagnostics)
{
    *model = cost_model_default();
    if (!path)
        return true;
    json_t *document = document_load(path, format_name, diagnostics);
    if (!document)
        return false;
    json_object_del(document, "format");
    json_object_del(document, "version");
    bool valid = true;
    for (void *part = json_object_iter(document); valid && part;
         part = json_object_iter_next(document, part)) {
        json_t *section = json_object_iter_value(part);
        if (!json_is_object(section))
            valid = diagnostics_error(diagnostics, (Place){path, 0}, "\"%s\" must be an object of numbers",
                                      json_object_iter_key(part));
        for (void *entry = json_object_iter(section); valid && entry;
             entry = json_object_iter_next(section, entry))
            valid =
                read_entry(arena, (Place){path, 0}, json_object_iter_key(part), json_object_iter_key(entry),
                           json_object_iter_value(entry), model, diagnostics);
    }
    json_decref(document);
    return valid;
}

void cost_model_format(const CostModel *model, Text *text)
{
    json_t *document = document_create(format_name);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_put(json_child(document, keys[i].section), keys[i].key, json_real(model->values[i]));
    json_t *operations = json_child(document, "operations");
    ARRAY_EACH (operation, model->operations)
        json_put(operations, operation->name, json_real(operation->area));
    document_finish(document, JSON_INDENT(2), text);
}
