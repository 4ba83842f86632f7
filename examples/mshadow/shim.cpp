// A shim over MXNet's bfloat16. The compiler picks each overload, so the result types are real.
#include <string_view>

#include <mshadow/base.h>

#include "dtypeproof.h"

using mshadow::bfloat::bf16_t;

namespace {

template <class T> constexpr const char *name = nullptr;
template <> constexpr const char *name<bf16_t> = "bfloat16";
template <> constexpr const char *name<bool> = "bool";
template <> constexpr const char *name<float> = "float32";
template <> constexpr const char *name<double> = "float64";
template <> constexpr const char *name<int8_t> = "int8";
template <> constexpr const char *name<uint8_t> = "uint8";
template <> constexpr const char *name<int32_t> = "int32";
template <> constexpr const char *name<uint32_t> = "uint32";
template <> constexpr const char *name<int64_t> = "int64";
template <> constexpr const char *name<uint64_t> = "uint64";

// Calls `use` with a value of whichever of the types the dtype names.
template <class... Types, class Use> dtp_status with_type(const dtp_dtype *dtype, Use use) {
    dtp_status status = DTP_UNSUPPORTED;
    ((dtp_is(dtype, name<Types>) ? status = use(Types{}) : 0), ...);
    return status;
}

template <class Use> dtp_status with_operand(const dtp_dtype *dtype, Use use) {
    return with_type<bf16_t, float, double, int8_t, uint8_t, int32_t, uint32_t, int64_t, uint64_t>(
        dtype, use);
}

template <class Use> dtp_status with_operator(std::string_view symbol, Use use) {
    if (symbol == "+") return use([](auto a, auto b) { return a + b; });
    if (symbol == "-") return use([](auto a, auto b) { return a - b; });
    if (symbol == "*") return use([](auto a, auto b) { return a * b; });
    if (symbol == "/") return use([](auto a, auto b) { return a / b; });
    if (symbol == "<") return use([](auto a, auto b) { return a < b; });
    if (symbol == ">") return use([](auto a, auto b) { return a > b; });
    if (symbol == "<=") return use([](auto a, auto b) { return a <= b; });
    if (symbol == ">=") return use([](auto a, auto b) { return a >= b; });
    if (symbol == "==") return use([](auto a, auto b) { return a == b; });
    if (symbol == "!=") return use([](auto a, auto b) { return a != b; });
    return DTP_UNSUPPORTED;
}

// Calls `use` with the operator, and a value of each side's type. One side is a bfloat16.
template <class Use>
dtp_status with_expression(const char *symbol, const dtp_dtype *left, const dtp_dtype *right,
                           Use use) {
    return with_operator(symbol, [&](auto apply) -> dtp_status {
        if (dtp_is(left, "bfloat16"))
            return with_operand(right, [&](auto b) { return use(apply, bf16_t{}, b); });
        if (!dtp_is(right, "bfloat16")) return DTP_UNSUPPORTED;
        return with_operand(left, [&](auto a) { return use(apply, a, bf16_t{}); });
    });
}

template <class From, class To> dtp_status convert(const void *codes, size_t count, void *out) {
    for (size_t i = 0; i < count; i++)
        static_cast<To *>(out)[i] = To(static_cast<const From *>(codes)[i]);
    return DTP_OK;
}

}  // namespace

// With this block, a signature that differs from the header's is an error and not an overload.
extern "C" {

const char dtp_library[] = "MXNet 1.9.1, mshadow/bfloat.h";

dtp_status dtp_cast(const dtp_dtype *source, const dtp_dtype *target, const void *codes,
                    size_t count, void *out) {
    if (dtp_is(target, "bfloat16"))
        return with_operand(
            source, [&](auto from) { return convert<decltype(from), bf16_t>(codes, count, out); });
    if (!dtp_is(source, "bfloat16")) return DTP_UNSUPPORTED;
    return with_type<float, double>(
        target, [&](auto to) { return convert<bf16_t, decltype(to)>(codes, count, out); });
}

dtp_status dtp_result_type(const char *symbol, const dtp_dtype *left, const dtp_dtype *right,
                           const char **out) {
    return with_expression(symbol, left, right, [&](auto apply, auto a, auto b) {
        *out = name<decltype(apply(a, b))>;
        return DTP_OK;
    });
}

dtp_status dtp_binary_op(const char *symbol, const dtp_dtype *left, const dtp_dtype *right,
                         const dtp_dtype *result, const void *a, const void *b, size_t count,
                         void *out) {
    return with_expression(symbol, left, right, [&](auto apply, auto x, auto y) {
        using Result = decltype(apply(x, y));
        if (!dtp_is(result, name<Result>)) return DTP_REFUSED;
        for (size_t i = 0; i < count; i++)
            static_cast<Result *>(out)[i] = apply(static_cast<const decltype(x) *>(a)[i],
                                                  static_cast<const decltype(y) *>(b)[i]);
        return DTP_OK;
    });
}

dtp_status dtp_negate(const dtp_dtype *dtype, const void *codes, size_t count, void *out) {
    if (!dtp_is(dtype, "bfloat16")) return DTP_UNSUPPORTED;
    for (size_t i = 0; i < count; i++)
        static_cast<bf16_t *>(out)[i] = -bf16_t::Binary(static_cast<const uint16_t *>(codes)[i]);
    return DTP_OK;
}

dtp_status dtp_finite_limits(const dtp_dtype *dtype, uint64_t *out_least, uint64_t *out_greatest) {
    if (!dtp_is(dtype, "bfloat16")) return DTP_UNSUPPORTED;
    const bf16_t least = MSHADOW_BF16_MIN;
    const bf16_t greatest = MSHADOW_BF16_MAX;
    *out_least = least.bf16_;
    *out_greatest = greatest.bf16_;
    return DTP_OK;
}
}
