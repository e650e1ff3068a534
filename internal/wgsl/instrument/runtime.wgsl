// These are the functions that the checks call. instrument.go and report.go declare the constants.
// No function returns early, so that what it returns is as uniform as its arguments are.

@group(0) @binding(checked_arena_binding) var<storage, read_write> checked_arena: array<atomic<u32>>;
// For each variable, these are the fields of a Place.
@group(0) @binding(checked_places_binding) var<uniform> checked_places: array<vec4<u32>, checked_variables>;
var<workgroup> checked_shadow: array<atomic<u32>, checked_shadow_words>;

var<private> checked_grid: vec3<u32>;
var<private> checked_group: u32;
var<private> checked_lane: u32;
// These count the barriers so far, which every thread of a workgroup passes together.
var<private> checked_workgroup_epoch: u32;
var<private> checked_storage_epoch: u32;
// This is the thread's first finding: its site, and three words of detail.
var<private> checked_finding: vec4<u32>;
// This is a variable, counted from 1, with an access that could not be tracked.
var<private> checked_untracked: u32;

fn checked_start(group: vec3<u32>, grid: vec3<u32>, lane: u32) {
    checked_grid = grid;
    checked_group = group.x + grid.x * (group.y + grid.y * group.z);
    checked_lane = lane;
}

fn checked_thread() -> u32 {
    return checked_group * checked_threads + checked_lane;
}

fn checked_note(found: bool, finding: vec4<u32>) {
    if found & (checked_finding.x == 0u) {
        checked_finding = finding;
    }
}

fn checked_index(index: u32, length: u32, site: u32) -> u32 {
    checked_note(index >= length, vec4<u32>(site, index, length, 0u));
    return index;
}

// checked_sign starts a record or a line with its site and its thread.
fn checked_sign(at: u32, site: u32) {
    atomicStore(&checked_arena[checked_grid_at], checked_grid.x);
    atomicStore(&checked_arena[checked_grid_at + 1u], checked_grid.y);
    atomicStore(&checked_arena[at], site);
    atomicStore(&checked_arena[at + 1u], checked_group);
    atomicStore(&checked_arena[at + 2u], checked_lane);
}

// Each site has a record for the first thread to arrive. A later one takes a spare record only if it
// is the lowest so far, so the lowest of all is reported, in whatever order they ran.
fn checked_finish() {
    let site = checked_finding.x;
    if site != 0u {
        let tally = checked_tallies_at + 2u * (site - 1u);
        let is_first = atomicAdd(&checked_arena[tally], 1u) == 0u;
        let is_lowest = atomicMax(&checked_arena[tally + 1u], ~checked_thread()) < ~checked_thread();
        var record = site - 1u;
        if is_lowest & !is_first {
            record = checked_sites + atomicAdd(&checked_arena[checked_spares_at], 1u);
        }
        if (is_first | is_lowest) & (record < checked_records) {
            let at = checked_records_at + record * checked_record_words;
            atomicStore(&checked_arena[checked_found_at], 1u);
            checked_sign(at, site);
            atomicStore(&checked_arena[at + 3u], checked_finding.y);
            atomicStore(&checked_arena[at + 4u], checked_finding.z);
            atomicStore(&checked_arena[at + 5u], checked_finding.w);
        }
    }
    if checked_untracked != 0u {
        atomicMax(&checked_arena[checked_untracked_at], checked_untracked);
    }
}

// checked_line returns where the values of a #print go, or 0 if the report is full.
fn checked_line(site: u32) -> u32 {
    let line = atomicAdd(&checked_arena[checked_printed_at], 1u);
    let at = checked_lines_at + line * checked_line_words;
    if line < checked_lines {
        checked_sign(at, site);
    }
    return select(0u, at + 3u, line < checked_lines);
}

// checked_rival returns an earlier stamp if it races with a new one, and otherwise 0.
// In fields, x is the bit that marks a write and y is the bits that say who.
fn checked_rival(old: u32, stamp: u32, fields: vec2<u32>) -> u32 {
    let differing = old ^ stamp;
    let races = ((differing >> 1u) < fields.x) & ((differing & fields.y) != 0u) & (((old | stamp) & fields.x) != 0u);
    return select(0u, old, races);
}

// A maximum that would change nothing is left out, since many threads often read one cell.
fn checked_stamp_arena(at: u32, stamp: u32, fields: vec2<u32>) -> u32 {
    var old = 0u;
    if (stamp & fields.x) == 0u {
        old = atomicLoad(&checked_arena[at]);
    }
    if old < stamp {
        old = atomicMax(&checked_arena[at], stamp);
    }
    return checked_rival(old, stamp, fields);
}

fn checked_stamp_arena_at_once(at: u32, stamp: u32, fields: vec2<u32>) -> u32 {
    return checked_rival(atomicMax(&checked_arena[at], stamp), stamp, fields);
}

fn checked_stamp_shadow(at: u32, stamp: u32, fields: vec2<u32>) -> u32 {
    return checked_rival(atomicMax(&checked_shadow[at], stamp), stamp, fields);
}

// A cell's second word has its stamps with the order of who reversed.
fn checked_either(rival: u32, reversed: u32, fields: vec2<u32>) -> u32 {
    return select(rival, reversed ^ fields.y, reversed != 0u);
}

// A bitmap has a bit for each two bytes of scratch memory, from the bit that the variable's place gives.
fn checked_wrote(variable: u32, offset: u32, mask: u32) {
    let first = checked_places[variable].z;
    if first != 0u {
        let bit = first + offset / 2u;
        atomicOr(&checked_arena[bit / 32u], mask << (bit % 32u));
    }
}

fn checked_read(variable: u32, offset: u32, mask: u32, site: u32) {
    let first = checked_places[variable].z;
    if first != 0u {
        let bit = first + offset / 2u;
        let written = atomicLoad(&checked_arena[bit / 32u]) & (mask << (bit % 32u));
        checked_note(written == 0u, vec4<u32>(site, offset, 0u, checked_unwritten));
    }
}
