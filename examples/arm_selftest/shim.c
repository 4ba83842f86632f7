/* A size function that passes `dtypeproof check` on a 64-bit host and wraps on a 32-bit board. */
#include "dtypeproof.h"

dtp_status dtp_nbytes(const dtp_dtype *dtype, size_t count, size_t *out) {
    const size_t bits = (size_t)dtype->bits;
    /* The fault: this should be SIZE_MAX. */
    if (count > (UINT64_MAX - 7) / bits) return DTP_REFUSED;
    *out = (count * bits + 7) / 8;
    return DTP_OK;
}
