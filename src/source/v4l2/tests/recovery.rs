//! Cameras that come, go and fail. `Bench::frame` allows two seconds.

use super::models::webcam;
use super::script::Mishap;
use super::*;
use rustix::io::Errno;

fn streaming(toml: &str) -> (Bench, Scripted) {
    let (mut bench, camera) = Bench::with(webcam(USB), toml);
    bench.frame();
    (bench, camera)
}

#[test]
fn an_absent_camera_is_waited_for() {
    let stable = format!("input = '/dev/v4l/by-path/{USB}'");
    for (toml, reason) in [("", "no camera is"), ("input = '/dev/video3'", "/dev/video3 is not"), (&stable, USB)] {
        let mut bench = Bench::empty(toml);
        let (state, said) = bench.idle_for(60);
        assert_eq!(state, Idle::Waiting);
        assert_says(&said, reason);
        bench.machine.plug(3, webcam(USB));
        bench.frame();
    }
}

#[test]
fn the_first_camera_is_not_a_metadata_node() {
    let mut metadata = webcam(USB);
    metadata.capabilities.is_camera = false;
    let (mut bench, _) = Bench::with(metadata, "");
    bench.machine.plug(2, webcam("usb-2"));
    bench.machine.plug(1, webcam(USB));
    bench.frame();
    assert_eq!(bench.source.describe().name, "Webcam (/dev/video1)");
}

#[test]
fn a_camera_is_followed_to_its_new_number_and_never_swapped_for_its_neighbour() {
    for toml in ["", "input = '/dev/video0'", &format!("input = '/dev/v4l/by-path/{USB}'")] {
        let (mut bench, _) = Bench::with(webcam(USB), toml);
        bench.machine.plug(1, webcam("usb-2"));
        bench.frame();
        bench.machine.unplug(0);
        assert_eq!(bench.idle_for(5).0, Idle::Lost);

        bench.machine.unplug(1);
        let neighbour = bench.machine.plug(0, webcam("usb-2"));
        assert_eq!(bench.idle_for(5).0, Idle::Lost);
        let returned = bench.machine.plug(2, webcam(USB));
        bench.frame();
        assert_eq!((returned.script().streams, neighbour.script().streams, &*bench.losses), (1, 0, &[][..]), "{toml}");
    }
}

#[test]
fn a_numbered_camera_is_followed_to_another_port_past_one_that_came_later() {
    let (mut bench, _) = streaming("input = '/dev/video0'");
    let latecomer = bench.machine.plug(1, webcam("usb-2"));
    bench.machine.unplug(0);
    assert_eq!(bench.idle_for(1).0, Idle::Lost);
    bench.machine.plug(4, webcam("usb-3"));
    bench.frame();
    assert_eq!(latecomer.script().streams, 0);
}

#[test]
fn a_stalled_camera_is_restarted_until_it_works() {
    let (mut bench, camera) = streaming("");
    camera.script().is_stalled = true;
    assert_eq!(bench.idle_for(2), (Idle::Stalled, "Webcam (/dev/video0): no frames are coming".into()));
    camera.script().is_stalled = false;
    bench.frame();
}

#[test]
fn a_camera_gives_frames_within_half_a_second_of_its_return() {
    let faults: [fn(&mut Script, bool); 3] = [
        |script, is_on| script.is_stalled = is_on,
        |script, is_on| script.open_error = is_on.then_some(Errno::NODEV),
        |script, is_on| script.start_error = is_on.then_some(Errno::IO),
    ];
    for (kind, fault) in faults.into_iter().enumerate() {
        // One camera goes through them all, so what it learns from one outage must not slow the next.
        let (mut bench, camera) = streaming("");
        for outage_ms in (100..60_000).step_by(700).chain((70_000..600_000).step_by(53_100)) {
            camera.script().mishaps.push_back(Mishap::Fails(Errno::IO));
            bench.event();
            fault(&mut camera.script(), true);
            let ready_us = bench.now_us() + outage_ms * 1000;
            while bench.now_us() < ready_us {
                assert!(matches!(bench.event(), Event::Idle { .. }));
            }
            fault(&mut camera.script(), false);
            bench.frame();
            assert!(bench.now_us() - ready_us <= SECOND_US / 2, "fault {kind}, for {outage_ms} ms");
        }
    }
}

#[test]
fn a_restart_allows_for_frames_that_had_become_slow() {
    let (mut bench, camera) = streaming("");
    camera.script().fps = 1.5;
    bench.settle();
    camera.script().start_delay_us = 700_000;
    camera.script().mishaps.push_back(Mishap::Fails(Errno::IO));
    bench.frame();
}

#[test]
fn a_triggered_camera_may_pause_for_as_long_as_configured() {
    let (mut bench, camera) = streaming("stall_ms = 60000");
    camera.script().is_stalled = true;
    assert_eq!(bench.idle_for(59).0, Idle::BetweenFrames);
    assert_eq!(bench.idle_for(2).0, Idle::Stalled);
}

#[test]
fn a_camera_that_is_slow_to_start_gets_its_time() {
    let (mut bench, camera) = Bench::with(Script { start_delay_us: 4 * SECOND_US, ..webcam(USB) }, "");
    bench.frame_within(9);
    camera.script().mishaps.push_back(Mishap::Fails(Errno::IO));
    bench.frame_within(5);
}

#[test]
fn a_camera_that_becomes_slow_to_start_is_not_restarted_for_ever() {
    let (mut bench, camera) = streaming("");
    camera.script().start_delay_us = 4 * SECOND_US;
    camera.script().mishaps.push_back(Mishap::Fails(Errno::IO));
    bench.frame_within(65);
    camera.script().mishaps.push_back(Mishap::Fails(Errno::IO));
    bench.frame_within(5);
}

#[test]
fn an_error_while_streaming_is_reported_and_overcome() {
    let (mut bench, camera) = streaming("");
    camera.script().mishaps.push_back(Mishap::Fails(Errno::IO));
    let Event::Idle { state: Idle::Stalled, reason } = bench.event() else { panic!("no stall was reported") };
    assert_says(&reason, "cannot read a frame: Input/output error");
    bench.frame();
    assert_eq!((camera.script().streams, &*bench.losses), (2, &[][..]));
}

#[test]
fn a_run_of_damaged_frames_restarts_the_stream() {
    let (mut bench, camera) = streaming("");
    camera.script().mishaps.extend((0..100).map(|_| Mishap::Flagged));
    assert_eq!(bench.idle_for(3), (Idle::Stalled, "Webcam (/dev/video0): every frame is damaged".into()));
    bench.frame();
    assert_eq!(bench.losses.len(), 100);
}

#[test]
fn an_obstacle_is_explained_until_it_goes() {
    for (open_error, start_error, remedy) in [
        (Some(Errno::ACCESS), None, "add the user to the group `video`"),
        (None, Some(Errno::BUSY), "another program is using the camera"),
        (None, Some(Errno::NOSPC), "the USB bus lacks the bandwidth"),
    ] {
        let (mut bench, camera) = Bench::with(Script { open_error, start_error, ..webcam(USB) }, "");
        let (state, reason) = bench.idle_for(10);
        assert_eq!(state, Idle::Waiting);
        assert_says(&reason, remedy);
        camera.script().open_error = None;
        camera.script().start_error = None;
        bench.frame();
    }
}

#[test]
fn a_device_that_is_no_camera_is_an_error() {
    let mut source = crate::source::v4l2::open(&settings("input = '/dev/null'")).unwrap();
    let error = source.next(&mut Slots::new(Arc::new(Heap), 1)).err().unwrap();
    assert_eq!(error.to_string(), "/dev/null is not a V4L2 camera");
}
