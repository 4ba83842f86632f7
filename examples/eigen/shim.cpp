// A shim over Eigen's half and bfloat16. It works on whole arrays, so that the vector code runs too.
#include <Eigen/Core>
#include <string_view>
#include <type_traits>

#include "dtypeproof.h"

namespace {

template <class Use> dtp_status with_type(const dtp_dtype *dtype, Use use) {
    if (dtp_is(dtype, "float16")) return use(Eigen::half());
    if (dtp_is(dtype, "bfloat16")) return use(Eigen::bfloat16());
    if (dtp_is(dtype, "float32")) return use(float());
    if (dtp_is(dtype, "float64")) return use(double());
    return DTP_UNSUPPORTED;
}

// With one operand, `b` is `a` again.
template <class T>
dtp_status apply(std::string_view symbol, const T *operands, size_t arity, size_t count, void *out) {
    const auto size = static_cast<Eigen::Index>(count);
    const auto a = Eigen::ArrayX<T>::Map(operands, size);
    const auto b = Eigen::ArrayX<T>::Map(operands + (arity - 1) * count, size);
    const auto store = [&](const auto &results) {
        using Result = typename std::decay_t<decltype(results)>::Scalar;
        Eigen::ArrayX<Result>::Map(static_cast<Result *>(out), size) = results;
        return DTP_OK;
    };
    if (symbol == "equal") return store(a == b);
    if (symbol == "not_equal") return store(a != b);
    if constexpr (std::is_same_v<T, bool>) {
        if (symbol == "logical_and") return store(a && b);
        if (symbol == "logical_or") return store(a || b);
        if (symbol == "logical_xor") return store(a ^ b);
        if (symbol == "logical_not") return store(!a);
    } else {
        if (symbol == "add") return store(a + b);
        if (symbol == "subtract") return store(a - b);
        if (symbol == "multiply") return store(a * b);
        if (symbol == "divide") return store(a / b);
        if (symbol == "sqrt") return store(a.sqrt());
        if (symbol == "negative") return store(-a);
        if (symbol == "abs") return store(a.abs());
        if (symbol == "less") return store(a < b);
        if (symbol == "less_equal") return store(a <= b);
        if (symbol == "greater") return store(a > b);
        if (symbol == "greater_equal") return store(a >= b);
    }
    // It has no fma on arrays, and leaves open what `min` and `max` make of a NaN.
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

dtp_status dtp_elementwise(const char *symbol, const dtp_dtype *dtype, const void *operands,
                           size_t arity, size_t count, void *out) {
    const auto as = [&](auto zero) {
        return apply(symbol, static_cast<const decltype(zero) *>(operands), arity, count, out);
    };
    if (dtp_is(dtype, "float16")) return as(Eigen::half());
    if (dtp_is(dtype, "bfloat16")) return as(Eigen::bfloat16());
    if (dtp_is(dtype, "bool")) return as(false);
    return DTP_UNSUPPORTED;
}
}
