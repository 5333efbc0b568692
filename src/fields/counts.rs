//! Writes the JSON for a frame's totals and events.

use super::json::{close_list, integer, member};
use crate::counting::{Counts, Passage, Total};

/// Appends a frame's `zones`, `lines` and `events`, if anything is counted.
pub fn members(out: &mut Vec<u8>, counts: &Counts) {
    // The events of the last zone outlast it by a frame.
    if counts.totals().next().is_none() && counts.passages.is_empty() {
        return;
    }
    for (opening, of_zones) in [(br#","zones":{"#, true), (br#","lines":{"#, false)] {
        out.extend_from_slice(opening);
        for (border, Total { onward, back }) in counts.totals().filter(|(border, _)| border.is_zone() == of_zones) {
            member(out, b"", &&*border.name);
            if of_zones {
                integer(out, br#":{"inside":"#, onward - back);
                integer(out, br#","entered":"#, onward);
                integer(out, br#","left":"#, back);
            } else {
                integer(out, br#":{"forward":"#, onward);
                integer(out, br#","backward":"#, back);
            }
            out.extend_from_slice(b"},");
        }
        out.pop_if(|last| *last == b',');
        out.push(b'}');
    }
    out.extend_from_slice(br#","events":["#);
    for passage in &counts.passages {
        event(out, b"{", passage);
        out.extend_from_slice(b"},");
    }
    close_list(out);
}

/// Appends `opening` and an event's members, without the closing brace.
pub fn event(out: &mut Vec<u8>, opening: &[u8], passage: &Passage) {
    out.extend_from_slice(opening);
    integer(out, br#""n":"#, passage.n);
    member(out, br#","kind":"#, &passage.kind);
    member(out, br#","name":"#, &&*passage.name);
    if let Some(direction) = &passage.direction {
        member(out, br#","direction":"#, direction);
    }
    integer(out, br#","id":"#, passage.id);
    member(out, br#","class":"#, &&*passage.class);
}
