#include "model/strands.h"

#include "model/model.h"

static size_t root_of(size_t *parents, size_t list) {
    while (parents[list] != list)
        list = parents[list] = parents[parents[list]];
    return list;
}

/* Writes each list's strand, and returns how many there are. */
static size_t number_strands(const catenc_model *model, size_t *numbers) {
    const spec *plan = model->plan;
    for (size_t list = 0; list < model->list_count; list++)
        numbers[list] = list;
    for (size_t list = 0; list < plan->served_vocabulary_count; list++) {
        for (size_t part = 0; part < plan->vocabularies[list].part_count; part++) {
            const size_t one = root_of(numbers, list);
            const size_t other = root_of(numbers, plan->vocabularies[list].parts[part]);
            numbers[MAX(one, other)] = MIN(one, other);
        }
    }
    /* A list's parent is an earlier one, and so has its number already. */
    size_t count = 0;
    for (size_t list = 0; list < model->list_count; list++)
        numbers[list] = numbers[list] == list ? count++ : numbers[numbers[list]];
    return count;
}

catenc_status ce_find_strands(const catenc_model *model, strand_set *found, catenc_error *error) {
    const size_t lists = model->list_count;
    const size_t features = model->plan->feature_count;
    ALLOCATE(found->room, 3 * lists + 2 * features, error);
    size_t *numbers = found->room;
    found->count = number_strands(model, numbers);
    ALLOCATE(found->parts, found->count, error);
    for (size_t list = 0; list < lists; list++)
        found->parts[numbers[list]].list_count++;
    for (size_t i = 0; i < features; i++)
        found->parts[numbers[model->features[i].list]].feature_count++;

    size_t *next = numbers + lists;
    for (strand *part = found->parts; part < found->parts + found->count; part++) {
        const strand counted = *part;
        *part = (strand){.lists = next, .features = next + counted.list_count};
        next += counted.list_count + counted.feature_count;
        found->most_lists = MAX(found->most_lists, counted.list_count);
    }
    found->whole = (strand){next, lists, next + lists, features};
    for (size_t list = 0; list < lists; list++) {
        strand *part = &found->parts[numbers[list]];
        found->whole.lists[list] = part->lists[part->list_count++] = list;
    }
    for (size_t i = 0; i < features; i++) {
        strand *part = &found->parts[numbers[model->features[i].list]];
        found->whole.features[i] = part->features[part->feature_count++] = i;
    }
    return CATENC_OK;
}

void ce_strands_clear(strand_set *found) {
    ce_release(found->parts);
    ce_release(found->room);
}
