/* The buckets of a hash feature. They are part of the contract: a model stores none, so the same
 * key must fall in the same bucket in every version. */
#ifndef CATENC_KINDS_HASHING_H
#define CATENC_KINDS_HASHING_H

#include "plan/plan.h"

/* The hash of "column=", from which every key's goes on. */
murmur ce_hash_prefix(const feature *asked);

/* Given a key for each of the feature's columns: twice the bucket, plus one if the value is -1; or
 * NO_ID for a missing key. */
uint32_t ce_hash_code(const feature *asked, murmur prefix, const key *parts);

/* For a hash, which has no dictionary to miss in. */
static inline void forget_missing_texts(const fit_plan *plan, const feature *asked, key *parts) {
    for (size_t part = 0; plan->options.missing.keys && part < asked->part_count; part++)
        if (stands_for_missing(term_missing_keys(plan, asked->parts[part]), parts[part]))
            parts[part] = MISSING_KEY;
}

#endif
