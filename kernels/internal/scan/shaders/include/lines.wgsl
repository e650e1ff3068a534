// Work on lines, which run along axis 0. A launch has a window of each line, cut into segments, and
// a team of TEAM threads takes one segment of one line.
//
// With ORDER=ALONG a team's threads are neighbours. With ACROSS, neighbours are on neighbouring
// lines, which suits lines that lie side by side in memory.
#pragma once
#define INPUTS 1
#include "prewgsl/grid.wgsl"
#include "quads.wgsl"
#include "window.wgsl"

#define TEAMS (WG_SIZE##u / TEAM##u)

struct Task {
    place: vec3<u32>, // of the window's first element
    team: u32,
    member: u32,
    segment: u32, // in the whole line
    start: u32,
    end: u32,
    // A surplus team repeats the last line, so as to stay for the barriers, and stores nothing.
    is_wanted: bool,
}

// These two are the same for all of a workgroup's teams.
fn start_of(group: u32) -> u32 { return group / divide_up(params.count, TEAMS) * window.segment_length; }
fn end_of(group: u32) -> u32 { return min(start_of(group) + window.segment_length, AXIS_SIZE(0)); }

fn find_task(group: u32, index: u32) -> Task {
    // The remainder shows the compiler that indices are in bounds.
    let local = index % WG_SIZE##u;
#if ORDER == ALONG
    let team = local / TEAM##u;
    let member = local % TEAM##u;
#else
    let team = local % TEAMS;
    let member = local / TEAMS;
#endif
    var segment = group;
    let line = take(&segment, divide_up(params.count, TEAMS)) * TEAMS + team;
    let is_wanted = line < params.count && segment < window.segments;
    return Task(locate(min(line, params.count - 1u), 1u), team, member, window.first_segment + segment, start_of(group), end_of(group), is_wanted);
}

// Where a member of a task's team has its slot, in an array with one for each thread.
fn slot_of(task: Task, member: u32) -> u32 {
#if ORDER == ALONG
    return task.team * TEAM##u + member;
#else
    return member * TEAMS + task.team;
#endif
}
