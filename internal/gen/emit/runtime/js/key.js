"use strict";
function xxh3(hex) {
    const secret = "b8fe6c3923a44bbe7c01812cf721ad1cded46de9839097db7240a4a4b7b3671fcb79e64eccc0e578825ad07dccff7221b8084674f743248ee03590e6813a264c" +
        "3c2852bb91c300cb88d0658b1b532ea371644897a20df94e3819ef46a9deacd8a8fa763fe39c343ff9dcbbc7c70b4f1d8a51e04bcdb45931c89f7ec9d9787364" +
        "eac5ac8334d3ebc3c581a0fffa1363eb170ddd51b7f0da49d316552629d4689e2b16be587d47a1fc8ff8b8d17ad031ce45cb3a8f95160428afd7fbcabb4b407e";
    const big = BigInt, wrap = (n) => big.asUintN(64, n), half = big(32), size = hex.length / 2;
    const read = (bytes, at) => big("0x" + bytes.slice(2 * at, 2 * at + 16).match(/../g).reverse().join(""));
    const fold = (a, b, at) => {
        const product = (wrap(a) ^ read(secret, at)) * (wrap(b) ^ read(secret, at + 8));
        return wrap(product) ^ (product >> big(64));
    };
    const avalanche = (n) => {
        n = wrap((wrap(n) ^ (wrap(n) >> big(37))) * big("0x165667919e3779f9"));
        return n ^ (n >> half);
    };
    const sums = "c2b2ae3d 9e3779b185ebca87 c2b2ae3d27d4eb4f 165667b19e3779f9 85ebca77c2b2ae63 85ebca77 27d4eb2f165667c5 9e3779b1".split(" ").map((n) => big("0x" + n));
    const p1 = sums[1], p2 = sums[2], p4 = sums[4], p7 = sums[7];
    let low = big(size) * p1, high = big(0);
    if (size > 240) {
        const stripe = (from, at) => sums.forEach((_, i) => {
            const word = read(hex, from + 8 * i), keyed = word ^ read(secret, at + 8 * i);
            sums[i ^ 1] += word;
            sums[i] += big.asUintN(32, keyed) * (keyed >> half);
        });
        for (let n = 0; 64 * n + 64 < size; n++) {
            stripe(64 * n, 8 * (n % 16));
            if (n % 16 === 15)
                sums.forEach((sum, i) => (sums[i] = (wrap(sum) ^ (wrap(sum) >> big(47)) ^ read(secret, 128 + 8 * i)) * p7));
        }
        stripe(size - 64, 121);
        const merge = (start, at) => avalanche([0, 2, 4, 6].reduce((sum, i) => sum + fold(sums[i], sums[i + 1], at + 8 * i), start));
        [low, high] = [merge(low, 11), merge(~(big(size) * p2), 117)];
    }
    else {
        const mix = (i, j, at) => {
            const a = read(hex, i), b = read(hex, i + 8), c = read(hex, j), d = read(hex, j + 8);
            [low, high] = [(low + fold(a, b, at)) ^ (c + d), (high + fold(c, d, at + 16)) ^ (a + b)];
        };
        if (size > 128) {
            for (let i = 0; i + 32 <= size; i += 32) {
                mix(i, i + 16, i < 128 ? i : i - 125);
                if (i === 96)
                    [low, high] = [avalanche(low), avalanche(high)];
            }
            mix(size - 16, size - 32, 103);
        }
        else {
            for (let i = (size - 1) >> 5; i >= 0; i--)
                mix(16 * i, size - 16 * i - 16, 32 * i);
        }
        [low, high] = [avalanche(low + high), wrap(-avalanche(low * p1 + high * p4 + big(size) * p2))];
    }
    return ((high << big(64)) | low).toString(16).padStart(32, "0");
}
