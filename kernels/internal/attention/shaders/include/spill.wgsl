// Statements of attend_matrix.wgsl that bring the columns of the sums that belong to PASS within the threads' reach.
#for M in 0..BLOCKS
#for N in 0..VALUE_STEPS
#if N * 16 / TILE == PASS
subgroupMatrixStore<row_major>(&tiles, SCORES_AT(M, N), sums##M##_##N, SCORES_PITCH);
#endif
#endfor
#endfor
workgroupBarrier();
