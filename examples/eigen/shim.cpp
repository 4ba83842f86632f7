// A shim over Eigen's half and bfloat16. It casts whole arrays, so that the vector code runs too.
#include <Eigen/Core>

#include "dtypeproof.h"

namespace {

template <class Use> dtp_status with_type(const dtp_dtype *dtype, Use use) {
    if (dtp_is(dtype, "float16")) return use(Eigen::half());
    if (dtp_is(dtype, "bfloat16")) return use(Eigen::bfloat16());
    if (dtp_is(dtype, "float32")) return use(float());
    if (dtp_is(dtype, "float64")) return use(double());
    return DTP_UNSUPPORTED;
}

}  // namespace

extern "C" {

const char dtp_library[] = "Eigen " EIGEN_MAKESTRING(EIGEN_WORLD_VERSION) "." EIGEN_MAKESTRING(
    EIGEN_MAJOR_VERSION) "." EIGEN_MAKESTRING(EIGEN_MINOR_VERSION);

dtp_status dtp_cast(const dtp_dtype *source, const dtp_dtype *target, const void *codes,
                    size_t count, void *out) {
    // Between float and double it would be the compiler that is checked.
    if (source->bits != 16 && target->bits != 16) return DTP_UNSUPPORTED;
    return with_type(source, [&](auto from) {
        return with_type(target, [&](auto to) {
            using From = decltype(from);
            using To = decltype(to);
            const auto size = static_cast<Eigen::Index>(count);
            Eigen::ArrayX<To>::Map(static_cast<To *>(out), size) =
                Eigen::ArrayX<From>::Map(static_cast<const From *>(codes), size).template cast<To>();
            return DTP_OK;
        });
    });
}
}
