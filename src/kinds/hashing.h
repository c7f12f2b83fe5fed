/* The buckets of a hash feature. */
#ifndef CATENC_KINDS_HASHING_H
#define CATENC_KINDS_HASHING_H

#include "spec/spec.h"

/* The hash of "column=", from which every key's goes on. */
murmur ce_hash_prefix(const feature *asked);

/* Given a key for each of the feature's columns: twice the bucket, plus one if the value is -1; or
 * NO_ID for a missing key. */
uint32_t ce_hash_code(const feature *asked, murmur prefix, const key *parts);

#endif
