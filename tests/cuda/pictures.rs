//! What the back end gives back for snapshots and the tuning page.

use centroidd::backend::{ClassKind, ClassSettings, DetectSettings, Detections, Images, Plan, Reference};
use centroidd::frame::{Depth, Format, Layout, Stamp};
use centroidd::ring::{Frame, Slots};
use std::sync::Arc;

#[test]
fn an_adapted_background_is_read_back() {
    let layout = Layout::packed(37, 5, Format::Gray, Depth::EIGHT).unwrap();
    let ramp = |lift: u32| Reference::from_fn(layout.size(), 8, |x, y| (lift + x + 9 * y) as u16);
    let class =
        ClassSettings { kind: ClassKind::Background, learn_rate: Some(32_769.0 / 65_536.0), ..Default::default() };
    let images = Images { mask: None, references: [("a".to_owned(), Arc::new(ramp(0)))].into() };
    let plan = Plan::with_images(layout, &DetectSettings::default(), &[("a".to_owned(), class)].into(), &images);
    let (plan, length) = (Arc::new(plan.unwrap()), layout.byte_len());
    for mut backend in crate::modules_and_routes() {
        let mut slot = Slots::new(backend.allocator(), 0).take_for(length).unwrap();
        slot[..length].copy_from_slice(&ramp(100).bytes()[..length]);
        backend.submit(Frame { slot, layout, stamp: Stamp::default(), input: None }, &plan).unwrap();
        backend.collect(&mut Detections::default()).unwrap();
        let adapted = backend.adapted_background(0).unwrap().unwrap();
        assert!(adapted.has_same_values(&ramp(50)));
        assert_eq!(adapted.state(3, 1), 62 << 16 | 0x8064);
    }
}
