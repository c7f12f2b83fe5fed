#include "parquet/report_writer.h"

#include <math.h>

#include "base/memory.h"
#include "base/number.h"
#include "parquet/text_builder.h"

typedef struct {
    size_t count;
    made_column *columns;
    text_builder *texts;
    double *numbers; /* column after column */
    void *writer;
} report_columns;

static catenc_status gather(report_columns *made, const catenc_table *table, size_t column,
                            catenc_error *error) {
    const size_t rows = catenc_table_rows(table);
    double *numbers = made->numbers + column * rows;
    bool has_numbers = false;
    bool has_text = false;
    for (size_t row = 0; row < rows; row++) {
        numbers[row] = catenc_table_number(table, row, column);
        has_numbers |= !isnan(numbers[row]);
        has_text |= catenc_table_text(table, row, column).data != NULL;
    }
    made_column *own = &made->columns[column];
    *own = (made_column){catenc_table_name(table, column), has_text || !has_numbers,
                         .values = numbers};
    if (!own->is_text)
        return CATENC_OK;
    TRY(text_builder_start(&made->texts[column], rows, error));
    for (size_t row = 0; row < rows; row++) {
        char digits[NUMBER_TEXT];
        text_builder_add(&made->texts[column],
                         isnan(numbers[row])
                             ? catenc_table_text(table, row, column)
                             : (catenc_text){digits, ce_format_double(numbers[row], digits)});
    }
    return text_builder_finish(&made->texts[column], own, error);
}

static catenc_status write_columns(report_columns *made, const parquet_library *library,
                                   const catenc_table *table, output_file *output,
                                   catenc_error *error) {
    const size_t rows = catenc_table_rows(table);
    ALLOCATE(made->columns, made->count, error);
    ALLOCATE(made->texts, made->count, error);
    ALLOCATE(made->numbers, made->count * rows, error);
    for (size_t column = 0; column < made->count; column++)
        TRY(gather(made, table, column, error));
    TRY(library->create(output->descriptor, output->name, NULL, (position_list){0}, made->columns,
                        made->count, &made->writer, error));
    TRY(library->write(made->writer, made->columns, made->count, rows, error));
    return library->finish(made->writer, error);
}

catenc_status parquet_write_report(const parquet_library *library, const catenc_table *table,
                                   output_file *output, catenc_error *error) {
    report_columns made = {.count = catenc_table_columns(table)};
    const catenc_status status = write_columns(&made, library, table, output, error);
    library->release(made.writer);
    for (size_t column = 0; made.texts && column < made.count; column++)
        text_builder_free(&made.texts[column]);
    ce_release(made.columns);
    ce_release(made.texts);
    ce_release(made.numbers);
    return status;
}
