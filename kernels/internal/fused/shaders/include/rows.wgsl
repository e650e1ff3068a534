// The arithmetic of part B, as statements of a function that has thread. The includer makes the loads and the stores.
//
// A team of TEAMB threads keeps a row of ROWB indices in registers. A thread takes WIDTHB of them,
// 1 or 4, at each of STEPSB steps.
#define MEMBERS OWN(TEAM)##u
#define IN_ROW(S) IN_ROW_OF(B, S)

    let team = thread / MEMBERS;
    let member = thread % MEMBERS;

#for P in 0..REDUCTIONS_##B
#define HOW REDUCTION##P##_##B
#define VALUE KIND##P##_##B
#define START bitcast<VALUE>(NEUTRAL_##HOW##_##VALUE)
#define COMBINE COMBINE_##HOW
    ONCE##P##_##B
    var own##P = START;
#for S in 0..STEPS##B
    PHASE##P##_##B(S, 0)
    if (IN_ROW(S)) {
        let quad = RESULT##P##_##B(S, 0);
#if WIDTH##B == 4
        let pairs = COMBINE(quad.xy, quad.zw);
        let step_total = COMBINE(pairs.x, pairs.y);
#else
        let step_total = quad.x;
#endif
        own##P = COMBINE(own##P, step_total);
    }
#endfor

#define LEADERS (MEMBERS / OWN(FOLD)##u)
    members##P##_##B[member / LEADERS][team * LEADERS + member % LEADERS] = bitcast<u32>(own##P);
    workgroupBarrier();
    if (member < LEADERS) {
#for N in 1..FOLD##B
        own##P = COMBINE(own##P, bitcast<VALUE>(members##P##_##B[N][team * LEADERS + member]));
#endfor
        leaders##P##_##B[member][team] = bitcast<u32>(own##P);
    }
    workgroupBarrier();
    var reduced##P = bitcast<VALUE>(leaders##P##_##B[0][team]);
#for N in 1..LEADERS
    reduced##P = COMBINE(reduced##P, bitcast<VALUE>(leaders##P##_##B[N][team]));
#endfor
#endfor

#for P in REDUCTIONS_##B..REDUCTIONS_##B + 1
    ONCE##P##_##B
#for S in 0..STEPS##B
    PHASE##P##_##B(S, 0)
#endfor
#endfor
