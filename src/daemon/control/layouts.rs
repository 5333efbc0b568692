//! Remembers which frames each source gave, as a camera that is in use cannot be asked what a restart would get.

use crate::frame::Layout;
use crate::source::SourceSettings;

const MOST: usize = 32;

/// Oldest first.
#[derive(Clone, Default)]
pub struct Layouts(Vec<(SourceSettings, Layout)>);

impl Layouts {
    pub fn note(&mut self, source: &SourceSettings, layout: Layout) {
        self.0.retain(|(earlier, _)| earlier != source);
        // The first is the saved one, however many changes have been tried since.
        if self.0.len() == MOST {
            self.0.remove(1);
        }
        self.0.push((source.clone(), layout));
    }

    /// What `source` gave. If it has not been tried, all that the likest sources did.
    pub fn expected_of(&self, source: &SourceSettings) -> Vec<Layout> {
        let likeness = |other: &SourceSettings| {
            let but_controls = SourceSettings { controls: source.controls.clone(), ..other.clone() };
            (other == source, but_controls == *source, other.input == source.input)
        };
        let best = self.0.iter().map(|(other, _)| likeness(other)).max().filter(|&(.., is_same_input)| is_same_input);
        self.0.iter().filter(|(other, _)| Some(likeness(other)) == best).map(|&(_, layout)| layout).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::{Depth, Format};

    #[test]
    fn an_untried_source_must_suit_all_that_its_camera_gave() {
        let source = |width| SourceSettings { width: Some(width), ..Default::default() };
        let mut layouts = Layouts::default();
        (1..100).for_each(|width| {
            layouts.note(&source(width), Layout::packed(width, 1, Format::Gray, Depth::EIGHT).unwrap())
        });
        let widths = |source| layouts.expected_of(&source).iter().map(Layout::width).collect::<Vec<_>>();
        assert_eq!((widths(source(1)), widths(source(99)), widths(source(100)).len()), (vec![1], vec![99], MOST));
        assert!(widths(SourceSettings { input: Some("/dev/video9".into()), ..source(1) }).is_empty());
    }
}
