#include "guards/guards.h"

catenc_status ce_guard_leaks(const fit_facts *fit, catenc_table *warnings, catenc_error *error) {
    (void)fit, (void)warnings, (void)error;
    return CATENC_OK;
}
