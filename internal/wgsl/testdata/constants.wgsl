// Every assertion holds, so a shader that is rejected has a constant that was evaluated wrongly.
enable f16;

const_assert 0x10 == 16 && 0x1p4 == 16.0 && 0x1.8 == 1.5 && 0xff == 255 && 0x1p1f == 2f && 1e2 == 100 && .5 == 5.e-1;
const_assert 0 == 0u && 01.5 == 1.5 && 2h == 2 && 0x7fffffffffffffff > 0;
const_assert 7 / 2 == 3 && -7 / 2 == -3 && -7 % 4 == -3 && 7.5 % 2 == 1.5 && 3--1 == 4;
const_assert 2147483647i + 1i == i32(-2147483648) && 0u - 1u == 0xffffffffu && 65536u * 65536u == 0u;
const_assert (1 << 40) == 1099511627776 && (-8i >> 1) == -4 && (1u << 31) == 0x80000000u && ~0u == 0xffffffffu;
const_assert (6 & 3) == 2 && (6 | 3) == 7 && (6 ^ 3) == 5 && (true & !false) && (false | true);
const_assert !(false && 1 / 0 == 0) && (true || 1 / 0 == 0);
const_assert 0.1f != f32(0.1h) && 16777216f + 1f == 16777216f && 2048h + 0.5h == 2048h && 0.1 + 0.2 != 0.3;
const_assert u32(-1i) == 0xffffffffu && i32(-2.9) == -2 && u32(-5f) == 0u && i32(1e20f) > 2147483000 && f32(true) == 1 && bool(0.5);

const V = vec4(1, vec2(2, 3), 4);
const M = mat2x3(1, 2, 3, 4, 5, 6);
const_assert all(V.wzy == vec3(4, 3, 2)) && V.g == 2 && V[3] == 4 && all(vec3u(2) * 3 == vec3(6u)) && all(vec2f() == vec2(0));
const_assert all(M * vec2(1, 10) == vec3(41, 52, 63)) && all(vec3(1, 10, 100) * M == vec2(321, 654));
const_assert all((M * mat2x2(0, 1, 1, 0))[0] == M[1]) && all(transpose(M)[2] == vec2(3, 6)) && all((M + M * 2)[0] == vec3(3, 6, 9));
const_assert determinant(mat3x3(2, 0, 1, 1, 3, 2, 1, 1, 2)) == 6;

struct Pair { first: u32, rest: array<f32, 2> }
const PAIR = Pair(1, array(2, 3));
const_assert PAIR.rest[1] == 3 && Pair().rest[1] == 0 && array(array(1, 2), array(3, 4.5))[1][0] == 3.0;

const_assert abs(-3) == 3 && sign(-2.5) == -1 && min(1, 2.5) == 1 && max(1u, 2) == 2 && clamp(9, 0, 5) == 5 && saturate(2) == 1;
const_assert select(1, 2, true) == 2 && all(select(vec2(1, 2), vec2(3, 4), vec2(true, false)) == vec2(3, 2)) && any(vec2(false, true));
const_assert floor(-1.5) == -2 && ceil(1.5) == 2 && round(2.5) == 2 && trunc(-1.5) == -1 && fract(-0.25) == 0.75;
const_assert sqrt(9) == 3 && inverseSqrt(4) == 0.5 && pow(2, 10) == 1024 && exp2(3) == 8 && log2(8) == 3 && fma(2, 3, 4) == 10;
const_assert abs(sin(radians(30)) - 0.5) < 1e-9 && abs(degrees(atan2(1, 1)) - 45) < 1e-9 && abs(log(exp(2)) - 2) < 1e-9;
const_assert mix(0, 8, 0.25) == 2 && step(1, 1) == 1 && smoothstep(0, 2, 1) == 0.5 && ldexp(3, 2) == 12 && quantizeToF16(2048.5) == 2048;
const_assert abs(cosh(710) / 1.1169973830808557e308 - 1) < 1e-12 && sinh(-710) == -cosh(-710) && abs(log(exp(709.7)) - 709.7) < 1e-9;
const_assert ldexp(1.0, -4294967296) == 0 && all(ldexp(vec2(0.25), vec2(-9223372036854775807 - 1, 2)) == vec2(0, 1));
const_assert frexp(12.0).fract == 0.75 && frexp(12f).exp == 4 && modf(-1.5).whole == -1 && all(modf(vec2(1.25)).fract == vec2(0.25));
const_assert dot(V, V) == 30 && length(vec2(3, 4)) == 5 && distance(1, 4) == 3 && all(normalize(vec2(0, 2)) == vec2(0, 1));
const_assert all(cross(vec3(1, 0, 0), vec3(0, 1, 0)) == vec3(0, 0, 1)) && all(reflect(vec2(1, -1), vec2(0, 1)) == vec2(1, 1));
const_assert all(faceForward(vec2(1), vec2(1), vec2(1)) == vec2(-1)) && all(refract(vec2(0, -1), vec2(0, 1), 0.5) == vec2(0, -1));

const_assert countOneBits(-1) == 32 && countLeadingZeros(1u) == 31 && countTrailingZeros(8) == 3 && reverseBits(1u) == 0x80000000;
const_assert firstLeadingBit(-2) == 0 && firstLeadingBit(0u) == 0xffffffff && firstTrailingBit(12) == 2 && firstTrailingBit(0) == -1;
const_assert extractBits(0xf0, 4, 4) == -1 && extractBits(0xf0u, 4, 4) == 15 && insertBits(0u, 0xffu, 4, 4) == 0xf0;
const_assert pack4x8unorm(vec4(0, 1, 2, 0.5)) == 0x80ffff00 && pack2x16snorm(vec2(-1, 1)) == 0x7fff8001 && pack2x16float(vec2(1, -2)) == 0xc0003c00;
const_assert unpack4x8snorm(0x80u).x == -1 && unpack2x16unorm(0xffff0000u).y == 1 && unpack2x16float(0xc0003c00u).y == -2;
const_assert pack4xI8Clamp(vec4(-200, 200, 1, -1)) == 0xff017f80 && pack4xU8(vec4u(257)) == 0x01010101 && unpack4xI8(0xffu).x == -1;
const_assert dot4I8Packed(0x01020304u, 0xff010101u) == 8 && dot4U8Packed(0xffu, 2u) == 510;
const_assert bitcast<u32>(1f) == 0x3f800000 && bitcast<u32>(0xffffffff) == 0xffffffff && bitcast<i32>(vec2h(1, 0)) == 0x3c00;
const_assert all(bitcast<vec4h>(vec2u(0x40003c00, 0)) == vec4h(1, 2, 0, 0));
