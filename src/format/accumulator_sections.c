#include "format/accumulator_sections.h"

#include "tally/needs.h"

void ce_put_cells(byte_buffer *file, const accumulator *own) {
    ce_put_numbers(file, own->kept.values, own->size * category_width(own->kept.shape));
}

catenc_status ce_put_accumulators(byte_buffer *file, const catenc_tally *tally,
                                  catenc_error *error) {
    for (size_t i = 0; i < tally->accumulator_count; i++) {
        const accumulator *own = &tally->accumulators[i];
        if (own->is_in_format_1)
            continue;
        accumulator settled = {0};
        if (accumulator_is_list(own)) {
            TRY(own->plan.type->settle(own, 1, &settled, error));
            own = &settled;
        }
        const size_t mark = ce_optional_section_begin(file, own->plan.type->tag);
        ce_put_integer(file, own->size);
        ce_put_integer(file, own->kept.shape.keeps_error);
        ce_put_cells(file, own);
        ce_section_end(file, mark);
        ce_release(settled.kept.values);
    }
    return CATENC_OK;
}

static void empty_for(accumulator *own, const demand *asked, size_t size) {
    ce_release(own->kept.values);
    own->kept = (cells){own->plan.type->shape(own, asked), NULL};
    own->id_count = asked->id_count;
    own->size = own->settled = size;
}

catenc_status ce_start_reading(const catenc_tally *tally, accumulator *own, catenc_error *error) {
    const demand asked = ce_demand_of(tally, own, tally->is_weighted);
    empty_for(own, &asked, asked.id_count);
    ALLOCATE(own->kept.values, own->size * category_width(own->kept.shape), error);
    return CATENC_OK;
}

static catenc_status get_slots(reader *section, accumulator *own, const demand *asked, size_t size,
                               catenc_error *error) {
    empty_for(own, asked, size);
    TRY(ce_get_numbers(section, size * category_width(own->kept.shape), &own->kept.values, error));
    return own->plan.type->is_sound(own, asked) ? CATENC_OK : FAIL_MALFORMED(error);
}

catenc_status ce_get_cells(reader *section, const catenc_tally *tally, accumulator *own,
                           catenc_error *error) {
    const demand asked = ce_demand_of(tally, own, tally->is_weighted);
    return get_slots(section, own, &asked, asked.id_count, error);
}

catenc_status ce_get_accumulators(reader *file, catenc_tally *tally, catenc_error *error) {
    for (size_t i = 0; i < tally->accumulator_count; i++) {
        accumulator *own = &tally->accumulators[i];
        if (own->is_in_format_1)
            continue;
        reader section = ce_get_section(file, own->plan.type->tag);
        /* A settled list has weights. */
        demand asked = ce_demand_of(tally, own, tally->is_weighted || accumulator_is_list(own));
        const size_t size = ce_get_integer(&section, MAX_QUANTILE_VALUES);
        const bool keeps_error = ce_get_integer(&section, 1);
        asked.may_round |= keeps_error && own->plan.measure != LABELS_MEASURE;
        TRY(get_slots(&section, own, &asked, size, error));
        TRY(ce_reader_close(&section, own->kept.shape.keeps_error == keeps_error, error));
    }
    return CATENC_OK;
}
