// The few intrinsics of AVX-512 that kernels use. Reading their header would take GCC twice as long
// as all the rest of a kernel, so it gets the built-in functions that they stand for.
#if defined(__clang__) || defined(_IMMINTRIN_H_INCLUDED)
#include <immintrin.h>
#else
typedef unsigned char __mmask8;
enum { _CMP_EQ_OQ = 0, _CMP_NEQ_UQ = 4, _CMP_LT_OQ = 17, _CMP_LE_OQ = 18, _CMP_GE_OQ = 29, _CMP_GT_OQ = 30 };
constexpr int ALL_LANES = 255, USUAL_ROUNDING = 4;
#define _store_mask8(to, m) (*(to) = __builtin_ia32_kmovb(m))
#define _kand_mask8 __builtin_ia32_kandqi
#define _kor_mask8 __builtin_ia32_korqi
#define _knot_mask8 __builtin_ia32_knotqi
#define _mm512_cmp_pd_mask(a, b, code) __builtin_ia32_cmppd512_mask(a, b, code, ALL_LANES, USUAL_ROUNDING)
#define _mm512_mask_mov_pd(no, m, yes) __builtin_ia32_movapd512_mask(yes, no, m)
#define _mm512_mask_add_pd(no, m, a, b) __builtin_ia32_addpd512_mask(a, b, no, m, USUAL_ROUNDING)
#define _mm512_max_pd(a, b) __builtin_ia32_maxpd512_mask(a, b, a, ALL_LANES, USUAL_ROUNDING)
#define _mm512_min_pd(a, b) __builtin_ia32_minpd512_mask(a, b, a, ALL_LANES, USUAL_ROUNDING)
#define _mm512_fmadd_pd(a, b, c) __builtin_ia32_vfmaddpd512_mask(a, b, c, ALL_LANES, USUAL_ROUNDING)
#define _mm512_roundscale_pd(x, mode) __builtin_ia32_rndscalepd_mask(x, mode, x, ALL_LANES, USUAL_ROUNDING)
#define _mm512_sqrt_pd(x) __builtin_ia32_sqrtpd512_mask(x, x, ALL_LANES, USUAL_ROUNDING)
#endif
