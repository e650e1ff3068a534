// The way of quantized weights into the tiles of matmul_matrix.wgsl, with no f16 copy in between.
//
// Finding each row's largest value first would take another pass over the weights. So a workgroup
// assumes that they are under 32, and only if one is not does it start over, with that row scaled down.
#define INPUTS 1
#define IN0_TYPE WEIGHTS
#include "blocks.wgsl"
#include "halves.wgsl"

#define PIECE PIECE_LENGTH(WEIGHTS)##u
#define BLOCK BLOCK_LENGTH(WEIGHTS)##u
// In each step a thread takes this many pieces, each always from the same row.
#define PIECE_TURNS ((SIDE0 * TILE_K##u / PIECE + THREADS - 1u) / THREADS)

// Every weight is a multiple of 2^-24. Scaled by 2^10, none is a subnormal f16, which a device may flush to zero.
const ASSUMED_EXPONENT = TOP - 10u;

// These have the exponent of each row's bound where it is higher, and the last attempt that found one.
var<workgroup> exponents: array<atomic<u32>, TILE_M>;
var<workgroup> failed_attempt: atomic<u32>;

fn row_exponent(row: u32) -> u32 { return max(atomicLoad(&exponents[row]), ASSUMED_EXPONENT); }
fn power0(row: u32) -> i32 { return i32(row_exponent(row)) - i32(TOP); }

// A thread's place in each step. exponent is what it scales by, and largest is what it has met.
struct Seat { row: u32, term: u32, first_block: u32, exponent: u32, largest: u32 }
struct Held { piece: Piece0, bound: f32 }

// Neighbouring threads take neighbouring rows, which lie in different banks. Surplus threads repeat the others' work.
fn find_seat(part: Part, number: u32) -> Seat {
    let row = number % SIDE0;
    return Seat(row, number / SIDE0 * PIECE % TILE_K##u, row_of_in0(part, row) / BLOCK, row_exponent(row), 0u);
}

// Past the end it takes the last piece again, which needs no branch. x has zeros there.
fn fetch_held(part: Part, seat: Seat, first: u32) -> Held {
    let k = min(first + seat.term, part.end - PIECE);
    let block = seat.first_block + k / BLOCK;
    return Held(fetch_piece0(LEAD(0), block, k, 0u), bound0(block));
}

// It returns the largest exponent so far.
fn stash(seat: Seat, held: Held) -> u32 {
    let scale = scale_of_piece0(held.piece) * scale_to_top(seat.exponent);
#for C in 0..PIECE / 8
    tiles[seat.row / 32u][seat.row % 32u * PITCH + seat.term / 8u + C##u] =
        pack_halves(quad_of_piece0(held.piece, 2u * C##u, 0u) * scale, quad_of_piece0(held.piece, 2u * C##u + 1u, 0u) * scale);
#endfor
    return max(seat.largest, finite_exponents(vec4(held.bound)).x);
}

fn report_overflow(seat: Seat, attempt: u32) {
    if (seat.largest > seat.exponent) {
        atomicMax(&exponents[seat.row], seat.largest);
        atomicStore(&failed_attempt, attempt);
    }
}
