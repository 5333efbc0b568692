use crate::{Desk, assert_refused, clip, each, frames, has_ffmpeg};
use centroidd::frame::{YuvEncoding, YuvMatrix};
use centroidd::ring::{Heap, Slots};
use centroidd::source::{self, Event, Image, Reading, SourceSettings};
use serde_json::json;
use std::fs::{self, File};
use std::process::Command;
use std::sync::Arc;

/// Makes `output` from a dot that visits x = 1 to 5.
fn ffmpeg(desk: &Desk, options: &str, output: &str) {
    desk.write("source.y4m", clip(&[1, 2, 3, 4, 5]));
    let mut command = Command::new("ffmpeg");
    command.args(["-v", "error", "-i", "source.y4m"]).args(options.split(' ')).arg(format!("file:{output}"));
    assert!(command.current_dir(&desk.0).status().unwrap().success());
}

#[test]
fn every_y4m_layout_is_read_at_an_odd_size() {
    let desk = Desk::new();
    // The bytes in a sample, and the samples that follow the 5x3 luma plane.
    for (tags, sample_bytes, others) in [
        ("", 1, 12),
        ("C420jpeg Ip A1:1", 1, 12),
        ("C420mpeg2 XYSCSS=420MPEG2", 1, 12),
        ("C420paldv", 1, 12),
        ("C411", 1, 12),
        ("XYSCSS=422", 1, 18),
        ("C444", 1, 30),
        ("C444alpha", 1, 45),
        ("Cmono", 1, 0),
        ("Cmono16", 2, 0),
        ("C420p10", 2, 12),
        ("C444p12", 2, 30),
    ] {
        let mut file = format!("YUV4MPEG2 W5 H3 F30000:1001 {tags}\n").into_bytes();
        for lit in [7, 14] {
            file.extend(b"FRAME Ip\n");
            file.extend((0..15 + others).flat_map(|index| vec![if index == lit { 255 } else { 0 }; sample_bytes]));
        }
        desk.write("clip", file);
        let frames = desk.analyze(&["clip"]);
        assert_eq!(each(&frames, "/objects/0/bbox"), json!([[2, 1, 1, 1], [4, 2, 1, 1]]), "{tags}");
        assert_eq!(each(&frames, "/t_us"), json!([0, 33_367]));
    }
}

#[test]
fn y4m_is_limited_range_unless_it_says_otherwise() {
    for (tag, is_full_range) in [("", false), ("XCOLORRANGE=LIMITED", false), ("XCOLORRANGE=FULL", true)] {
        let desk = Desk::new();
        let image =
            Image::load(&desk.write("clip", format!("YUV4MPEG2 W1 H1 C444 {tag}\nFRAME\nabc")), Reading::default())
                .unwrap();
        assert_eq!(image.layout.encoding(), YuvEncoding { matrix: YuvMatrix::Bt601, is_full_range });
    }
}

#[test]
fn standard_input_may_hold_joined_streams() {
    let desk = Desk::new();
    let joined = File::open(desk.write("clip", [clip(&[1]), clip(&[2, 3])].concat())).unwrap();
    let output = desk.command("analyze", &["-"]).stdin(joined).output().unwrap();
    assert_eq!(each(&frames(&output), "/objects/0/x"), json!([1.0, 2.0, 3.0]));
}

#[test]
fn a_cut_clip_gives_its_whole_frames_and_then_an_error() {
    let (desk, whole, two_frames) = (Desk::new(), clip(&[1, 2, 3]), clip(&[1, 2]).len());
    for length in [two_frames + 1, two_frames + 5, two_frames + 6, whole.len() - 1] {
        desk.write("cut.y4m", &whole[..length]);
        let output = desk.run("analyze", &["cut.y4m"]);
        assert_refused(&output, 1, &["cut.y4m", "cut short after 2"]);
        assert_eq!(frames(&output).len(), 2);
    }
}

#[test]
fn bad_y4m_headers_are_refused_with_the_cause() {
    let desk = Desk::new();
    for (header, cause) in [
        ("W60000 H60000\n", "60000x60000 is too large"),
        ("W0 H2\n", "no pixels"),
        ("W2\n", "no height"),
        ("W-2 H2\n", "\"-2\""),
        ("W2 H2 C420p99\n", "420p99"),
        ("W2 H2", "has no end"),
        ("W2 H2\n", "no frames"),
        ("W2 H2\nnonsense\n", "damaged"),
    ] {
        desk.write("bad.y4m", format!("YUV4MPEG2 {header}"));
        assert_refused(&desk.run("analyze", &["bad.y4m"]), 1, &[cause]);
    }
}

#[test]
fn time_runs_on_across_loops() {
    let desk = Desk::new();
    let input = Some(desk.write("clip", clip(&[1, 2])));
    let mut source = source::open(&SourceSettings { input, repeat: true, ..Default::default() }).unwrap();
    let mut slots = Slots::new(Arc::new(Heap), 0);
    for index in 0..7 {
        let Event::Frame(picture) = source.next(&mut slots).unwrap() else { panic!("frame {index} is missing") };
        assert_eq!((picture.t_us, picture.slot[2 * 16 + 1 + index as usize % 2]), (index * 40_000, 255));
    }
}

#[test]
fn other_video_keeps_its_own_times_whatever_its_name() {
    if !has_ffmpeg() {
        return;
    }
    let (desk, name) = (Desk::new(), "-i a:b %d;$(c).mkv");
    ffmpeg(&desk, "-vf setpts=N*N -c:v ffv1", name);
    let frames = desk.analyze(&["--", name]);
    assert_eq!(each(&frames, "/objects/0/x"), json!([1.0, 2.0, 3.0, 4.0, 5.0]));
    assert_eq!(each(&frames, "/t_us"), json!([0, 40_000, 160_000, 360_000, 640_000]));
}

#[test]
fn a_name_or_a_title_means_nothing_to_ffmpeg() {
    if !has_ffmpeg() {
        return;
    }
    let desk = Desk::new();
    ffmpeg(&desk, "-rle 0", "%d.tga");
    fs::rename(desk.path("4.tga"), desk.path("%d.tga")).unwrap();
    assert_eq!(each(&desk.analyze(&["%d.tga"]), "/objects/0/x"), json!([4.0]));
    let titled = ["-v", "error", "-i", "source.y4m", "-c:v", "ffv1", "-metadata", "title=a\n[error] b", "titled.mkv"];
    assert!(Command::new("ffmpeg").args(titled).current_dir(&desk.0).status().unwrap().success());
    fs::rename(desk.path("titled.mkv"), desk.path("a\n[error] b.mkv")).unwrap();
    assert_eq!(desk.analyze(&["a\n[error] b.mkv"]).len(), 5);
}

#[test]
fn a_run_that_fails_removes_its_link_to_an_oddly_named_video() {
    if !has_ffmpeg() {
        return;
    }
    let (desk, temporary) = (Desk::new(), tempfile::tempdir().unwrap());
    ffmpeg(&desk, "-vf loop=100:5 -c:v ffv1", "100%.mkv");
    let mut command = desk.command("analyze", &["100%.mkv"]);
    command.env("TMPDIR", temporary.path()).stdout(File::options().write(true).open("/dev/full").unwrap());
    assert_refused(&command.output().unwrap(), 1, &["cannot write to standard output"]);
    assert_eq!(fs::read_dir(temporary.path()).unwrap().count(), 0);
}

#[test]
fn other_video_keeps_its_luma_beside_alpha() {
    if !has_ffmpeg() {
        return;
    }
    let desk = Desk::new();
    ffmpeg(&desk, "-pix_fmt yuva420p -c:v ffv1", "alpha.mkv");
    assert_eq!(Image::load(&desk.path("alpha.mkv"), Reading::default()).unwrap().bytes[2 * 16..][..3], [16, 235, 16]);
}

#[test]
fn a_cut_frame_of_motion_jpeg_is_not_measured() {
    if !has_ffmpeg() {
        return;
    }
    let desk = Desk::new();
    ffmpeg(&desk, "-vf scale=256:128,noise=alls=50 -q:v 2", "whole.mjpeg");
    let whole = fs::read(desk.path("whole.mjpeg")).unwrap();
    desk.write("cut.mjpeg", &whole[..whole.len() * 9 / 10]);
    let output = desk.run("analyze", &["cut.mjpeg"]);
    assert_refused(&output, 1, &["cut.mjpeg", "cut short"]);
    assert_eq!(frames(&output).len(), 4);
}

#[test]
fn other_video_keeps_its_depth_and_matrix() {
    if !has_ffmpeg() {
        return;
    }
    let desk = Desk::new();
    ffmpeg(&desk, "-pix_fmt yuv422p10le -colorspace bt709 -color_range tv -c:v ffv1", "deep.mkv");
    let layout = Image::load(&desk.path("deep.mkv"), Reading::default()).unwrap().layout;
    assert_eq!((layout.depth().bits, layout.row_bytes(1), layout.rows(1)), (10, 16, 8));
    assert_eq!(layout.encoding(), YuvEncoding { matrix: YuvMatrix::Bt709, is_full_range: false });
}

#[test]
fn other_video_that_is_cut_gives_its_whole_frames_and_then_an_error() {
    if !has_ffmpeg() {
        return;
    }
    let desk = Desk::new();
    ffmpeg(&desk, "-c:v rawvideo", "whole.avi");
    let whole = fs::read(desk.path("whole.avi")).unwrap();
    let last_dot = whole.windows(16 * 8).rposition(|window| window == crate::dot(5)).unwrap();
    desk.write("cut.avi", &whole[..last_dot + 60]);
    let output = desk.run("analyze", &["cut.avi"]);
    assert_refused(&output, 1, &["cut.avi", "cut short"]);
    assert_eq!(frames(&output).len(), 4);
}

#[test]
fn without_ffmpeg_the_error_says_to_install_it() {
    let desk = Desk::new();
    desk.write("clip.mp4", "ftyp");
    let output = desk.command("analyze", &["clip.mp4"]).env("PATH", desk.0.path()).output().unwrap();
    assert_refused(&output, 1, &["clip.mp4", "install the ffmpeg package"]);
}

#[test]
fn time_runs_on_across_joined_streams_of_different_rates() {
    let desk = Desk::new();
    desk.write("joined.y4m", [&clip(&[1, 2])[..], b"YUV4MPEG2 W1 H1 F100:1 Cmono\nFRAME\n\0FRAME\n\0"].concat());
    assert_eq!(each(&desk.analyze(&["joined.y4m"]), "/t_us"), json!([0, 40_000, 80_000, 90_000]));
}

#[test]
fn a_stream_without_a_rate_follows_the_setting() {
    if !has_ffmpeg() {
        return;
    }
    let desk = Desk::new();
    let streams = [("-q:v 2", "a.mjpeg", 10_000), ("-f mpjpeg", "b.mjpg", 10_000), ("-c:v mjpeg", "c.avi", 40_000)];
    for (options, name, step) in streams {
        ffmpeg(&desk, options, name);
        let times = each(&desk.analyze(&[name, "--set", "source.fps=100"]), "/t_us");
        assert_eq!(times, json!([0, 1, 2, 3, 4].map(|index| index * step)), "{name}");
    }
}

#[test]
fn a_video_that_changes_size_is_not_scaled() {
    if !has_ffmpeg() {
        return;
    }
    let desk = Desk::new();
    ffmpeg(&desk, "-frames:v 1 -q:v 1", "small.mjpeg");
    ffmpeg(&desk, "-frames:v 1 -q:v 1 -vf pad=48:32:16:8", "large.mjpeg");
    let [small, large] = ["small.mjpeg", "large.mjpeg"].map(|name| fs::read(desk.path(name)).unwrap());
    desk.write("both.mjpeg", [&small[..], &large, &small].concat());
    let output = desk.run("analyze", &["both.mjpeg"]);
    if String::from_utf8_lossy(&output.stderr).contains("ffmpeg before 4.4") {
        return assert_eq!(each(&frames(&output), "/width"), json!([16]));
    }
    assert_eq!(each(&frames(&output), "/width"), json!([16, 48, 16]));
    assert_eq!(each(&frames(&output), "/objects/0/x"), json!([1.0, 17.0, 1.0]));
}

#[test]
fn a_clip_trimmed_from_open_groups_of_pictures_is_not_damaged() {
    if !has_ffmpeg() {
        return;
    }
    let desk = Desk::new();
    let groups = "open-gop=1:keyint=12:bframes=3:b-adapt=0:scenecut=0";
    ffmpeg(&desk, &format!("-vf loop=11:5,setpts=N -c:v libx264 -qp 4 -x264-params {groups}"), "whole.mp4");
    let trim = ["-v", "error", "-ss", "0.6", "-i", "whole.mp4", "-c", "copy", "trimmed.mp4"];
    assert!(Command::new("ffmpeg").args(trim).current_dir(&desk.0).status().unwrap().success());
    let [whole, trimmed] = ["whole.mp4", "trimmed.mp4"].map(|name| desk.analyze(&[name]));
    assert_eq!(each(&trimmed, "/objects"), each(&whole[15..], "/objects"));
}

#[test]
fn float_video_keeps_its_values() {
    if !has_ffmpeg() {
        return;
    }
    let desk = Desk::new();
    desk.write("raw", [300f32, 4.0, 50.0, 0.0, 7000.0, 1.0].map(f32::to_le_bytes).concat());
    let convert = "-v error -f rawvideo -pix_fmt gbrpf32le -s 2x1 -i raw light.exr";
    assert!(Command::new("ffmpeg").args(convert.split(' ')).current_dir(&desk.0).status().unwrap().success());
    let values = crate::samples::values(&fs::read(desk.path("light.exr")).unwrap(), "");
    assert_eq!(values.unwrap(), [[7000, 300, 50, 1, 4, 0]]);
}

#[test]
fn a_file_that_is_cut_or_rewritten_as_it_plays_is_an_error_but_one_that_grows_is_not() {
    // Longer than what is read ahead.
    let whole = clip(&[1; 200]);
    for (replacement, count) in [(clip(&[1; 100]), None), (clip(&[2; 200]), None), (clip(&[1; 300]), Some(300))] {
        let (desk, mut slots) = (Desk::new(), Slots::new(Arc::new(Heap), 0));
        let path = desk.write("clip", &whole);
        File::open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        let mut source = source::open_files(&[path], &SourceSettings::default()).unwrap();
        assert!(matches!(source.next(&mut slots), Ok(Event::Frame(_))));
        desk.write("clip", replacement);
        let mut played = 1;
        let end = loop {
            match source.next(&mut slots) {
                Ok(Event::Frame(_)) => played += 1,
                end => break end.map(|_| played).map_err(|error| format!("{error:#}")),
            }
        };
        assert_eq!(end.as_ref().ok().copied(), count);
        assert!(end.err().is_none_or(|error| error.contains("cut or rewritten")));
    }
}
