//! Writes a frame's `bodies` as JSON.

use super::json::{close_list, integer, member};
use crate::objects::Poses;

pub fn write(out: &mut Vec<u8>, poses: &Poses) {
    if !poses.are_sought {
        return;
    }
    out.extend_from_slice(b",\"bodies\":[");
    for body in &poses.found {
        member(out, b"{\"name\":", &&*body.name);
        member(out, b",\"position\":", &body.position);
        member(out, b",\"rotation\":", &body.rotation);
        member(out, b",\"error\":", &body.error);
        integer(out, b",\"seen\":", body.seen);
        member(out, b",\"ambiguous\":", &body.is_ambiguous);
        member(out, b",\"axes\":", &body.axes);
        out.extend_from_slice(b"},");
    }
    close_list(out);
    if !poses.abandoned.is_empty() {
        out.extend_from_slice(b",\"abandoned\":[");
        for name in &poses.abandoned {
            member(out, b"", &&**name);
            out.push(b',');
        }
        close_list(out);
    }
}
