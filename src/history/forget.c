#include "history/history.h"

catenc_status catenc_history_forget(catenc_history *history, const char *name, catenc_text value,
                                    catenc_error *error) {
    (void)history, (void)name, (void)value;
    return FAIL(error, CATENC_BAD_USAGE, "a history cannot forget a key yet");
}
