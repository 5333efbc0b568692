use crate::tiff_row::{Tags, tiff_row};
use crate::{Desk, assert_refused, dot, each, pgm};
use centroidd::frame::{Depth, Format};
use centroidd::source::{Image, Reading};
use image::{DynamicImage, GrayImage, ImageFormat};
use serde_json::json;
use std::io::Cursor;
use tiff::encoder::{TiffEncoder, colortype};

fn load(file: &[u8]) -> (Format, Depth, Vec<u8>) {
    let Image { layout, bytes, .. } = Image::load(&Desk::new().write("image", file), Reading::default()).unwrap();
    (layout.format(), layout.depth(), bytes)
}

fn encoded(image: &DynamicImage, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.write_to(&mut file, format).unwrap();
    file.into_inner()
}

#[test]
fn every_colour_type_shows_the_same_dot_whatever_its_alpha() {
    let gray = DynamicImage::from(GrayImage::from_vec(16, 8, dot(5)).unwrap());
    let (mut clear, mut clear_gray) = (gray.to_rgba8(), gray.to_luma_alpha16());
    clear.pixels_mut().for_each(|pixel| pixel[3] = 0);
    clear_gray.pixels_mut().for_each(|pixel| pixel[1] = !pixel[0]);
    let (rgb, deep_rgb) = (gray.to_rgb8().into(), gray.to_rgb16().into());
    let desk = Desk::new();
    let pngs =
        [&gray, &rgb, &deep_rgb, &clear.into(), &clear_gray.into()].map(|image| (image.clone(), ImageFormat::Png));
    let others = [(gray, ImageFormat::Bmp), (rgb, ImageFormat::Pnm), (deep_rgb, ImageFormat::Tiff)];
    for (index, (image, format)) in pngs.iter().chain(&others).enumerate() {
        // The wrong extension does no harm.
        desk.write(&format!("all/{index}.JPG"), encoded(image, *format));
    }
    assert_eq!(each(&desk.analyze(&["all"]), "/objects/0/bbox"), json!([[5, 2, 1, 1]; 8].to_vec()));
}

#[test]
fn jpeg_files_of_every_kind_show_the_same_square() {
    use jpeg_encoder::{ColorType, Encoder};
    let jpeg = |color, white: &[u8], black: &[u8], prepare: fn(&mut Encoder<&mut Vec<u8>>)| {
        let pixel = |at: usize| if at % 32 / 8 == 1 && at / 32 < 8 { white } else { black };
        let mut file = Vec::new();
        let mut encoder = Encoder::new(&mut file, 95);
        prepare(&mut encoder);
        encoder.encode(&(0..32 * 16).flat_map(pixel).copied().collect::<Vec<_>>(), 32, 16, color).unwrap();
        file
    };
    let plain = jpeg(ColorType::Rgb, &[255; 3], &[0; 3], |_| {});
    let scan = plain.windows(2).position(|marker| marker == [0xff, 0xda]).unwrap();
    const TURNED_RIGHT: &[u8] = b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let desk = Desk::new();
    desk.write("all/1-padded.jpg", [&plain[..scan], &[0; 4], &plain[scan..]].concat());
    desk.write("all/2-grey.jpg", jpeg(ColorType::Luma, &[255], &[0], |_| {}));
    desk.write("all/3-inks.jpg", jpeg(ColorType::Cmyk, &[0; 4], &[0, 0, 0, 255], |_| {}));
    desk.write("all/4-progressive.jpg", jpeg(ColorType::Rgb, &[255; 3], &[0; 3], |it| it.set_progressive(true)));
    let turned = jpeg(ColorType::Luma, &[255], &[0], |it| it.add_app_segment(1, TURNED_RIGHT.into()).unwrap());
    desk.write("all/5-turned.jpg", turned);
    let square = [8, 0, 8, 8];
    assert_eq!(each(&desk.analyze(&["all"]), "/objects/0/bbox"), json!([square, square, square, square, [8, 8, 8, 8]]));
}

#[test]
fn pnm_samples_keep_their_own_depth() {
    let samples: Vec<u16> = (0..4096).collect();
    let file: Vec<u8> =
        b"P5 64 64 4095\n".iter().copied().chain(samples.iter().flat_map(|s| s.to_be_bytes())).collect();
    assert_eq!(load(&file), (Format::Gray, Depth::bits(12), bytemuck::cast_slice(&samples).to_vec()));
    assert_eq!(load(b"P1 3 1 0 1 0"), (Format::Gray, Depth::EIGHT, vec![255, 0, 255]));
}

#[test]
fn tiff_pages_of_every_kind_give_their_colours() {
    let gray = |bytes: &[u8]| (Format::Gray, Depth::EIGHT, bytes.to_vec());
    let rgb = |bytes: &[u8]| (Format::Rgb, Depth::EIGHT, bytes.to_vec());
    let palette = [0xffff, 0x1010, 0, 0x2020, 0, 0x3030];
    let with_extra: Tags = &[(258, &[8; 4]), (262, &[2]), (277, &[4]), (317, &[2]), (338, &[0])];
    let cases: [(Tags, &[u8], _); 9] = [
        (&[(258, &[1]), (262, &[1]), (266, &[2])], &[0b0000_0010], gray(&[0, 255])),
        (with_extra, &[1, 2, 3, 4, 10, 20, 30, 40], (Format::Rgba, Depth::EIGHT, vec![1, 2, 3, 4, 11, 22, 33, 44])),
        (&[(258, &[1]), (262, &[0])], &[0b0100_0000], gray(&[255, 0])),
        (&[(258, &[4]), (262, &[1])], &[0x1f], gray(&[17, 255])),
        (&[(258, &[8]), (262, &[1]), (274, &[3])], &[1, 2], gray(&[2, 1])),
        (&[(258, &[8, 8]), (262, &[1]), (277, &[2]), (338, &[2])], &[7, 0, 9, 255], gray(&[7, 9])),
        (&[(258, &[16]), (262, &[1])], &[1, 2, 3, 4], (Format::Gray, Depth::SIXTEEN, vec![2, 1, 4, 3])),
        (&[(258, &[1]), (262, &[3]), (320, &palette)], &[0b1000_0000], rgb(&[16, 32, 48, 255, 0, 0])),
        (&[(258, &[8; 4]), (262, &[5]), (277, &[4])], &[255, 0, 0, 0, 0, 0, 0, 55], rgb(&[0, 255, 255, 200, 200, 200])),
    ];
    for (tags, samples, expected) in cases {
        assert_eq!(load(&tiff_row(2, tags, &[samples])), expected, "{tags:?}");
    }
}

#[test]
fn compressed_tiles_that_overhang_their_planes_are_cropped() {
    use tiff::encoder::compression::{CompressionAlgorithm, Lzw};
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..50 {
        // Two tiles of 16x16 in each of three planes.
        let tiles = [(); 6].map(|()| [(); 256].map(|()| rng.u8(..4)));
        let (mut data, mut starts, mut lengths) = (Vec::new(), Vec::new(), Vec::new());
        for tile in &tiles {
            starts.push(8 + data.len() as u16);
            lengths.push(Lzw.write_to(&mut data, tile).unwrap() as u16);
        }
        let kind: Tags = &[(257, &[15]), (258, &[8; 3]), (259, &[5]), (262, &[2]), (277, &[3]), (284, &[2])];
        let tiling: Tags = &[(322, &[16]), (323, &[16]), (324, &starts), (325, &lengths)];
        let sample = |at: usize| tiles[at % 3 * 2 + at / 3 % 21 / 16][at / 63 * 16 + at / 3 % 21 % 16];
        assert!(load(&tiff_row(21, &[kind, tiling].concat(), &[&data])).2.into_iter().eq((0..15 * 63).map(sample)));
    }
}

#[test]
fn a_stack_that_tifffile_gave_one_directory_gives_all_its_frames() {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    let mut page = encoder.new_image::<colortype::Gray8>(16, 8).unwrap();
    page.encoder().write_tag(tiff::tags::Tag::ImageDescription, r#"{"shape": [3, 8, 16], "truncated": true}"#).unwrap();
    page.write_strip(&dot(1)).unwrap();
    page.encoder().write_data(&[dot(2), dot(3)].concat()[..]).unwrap();
    page.finish().unwrap();
    let desk = Desk::new();
    desk.write("stack.tif", file.into_inner());
    assert_eq!(each(&desk.analyze(&["stack.tif"]), "/objects/0/x"), json!([1.0, 2.0, 3.0]));
}

#[test]
fn each_page_is_a_frame_and_a_cut_stack_keeps_its_whole_ones() {
    let mut stack = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut stack).unwrap();
    (1..=3).for_each(|x| encoder.write_image::<colortype::Gray8>(16, 8, &dot(x)).unwrap());
    let (desk, stack) = (Desk::new(), stack.into_inner());
    desk.write("stack.tif", &stack);
    desk.write("stack.pgm", [pgm(4), pgm(5)].join(&b'\n'));
    let frames = desk.analyze(&["stack.tif", "stack.pgm", "--set", "source.fps=10"]);
    assert_eq!(each(&frames, "/objects/0/x"), json!([1.0, 2.0, 3.0, 4.0, 5.0]));
    assert_eq!(each(&frames, "/t_us"), json!([0, 100_000, 200_000, 300_000, 400_000]));

    desk.write("cut.tif", &stack[..stack.len() - 30]);
    let output = desk.run("analyze", &["cut.tif"]);
    assert_refused(&output, 1, &["cut.tif", "page 3", "cut short"]);
    assert_eq!(crate::frames(&output).len(), 2);
}

#[test]
fn an_imagej_stack_with_one_directory_gives_all_its_frames() {
    let reversed: Vec<u16> = (0..3 * 256).map(|index| (255 - index % 256) * 257).collect();
    // Its colour tables, the inverted one too, only show the values.
    let kinds: [Tags; 3] = [&[(262, &[1])], &[(262, &[0])], &[(262, &[3]), (320, &reversed)]];
    let desk = Desk::new();
    for tags in kinds {
        let rows = [0, 1, 2].map(|lit| [0, 1, 2].map(|x| if x == lit { 255 } else { 0 }));
        let tags = [tags, &[(258, &[8])]].concat();
        desk.write("stack.tif", tiff_row(3, &tags, &rows.each_ref().map(|row| &row[..])));
        let boxes = json!([[0, 0, 1, 1], [1, 0, 1, 1], [2, 0, 1, 1]]);
        assert_eq!(each(&desk.analyze(&["stack.tif"]), "/objects/0/bbox"), boxes, "{:?}", tags[0]);
    }
    let with_alpha: Tags = &[(258, &[8, 8]), (262, &[1]), (277, &[2]), (338, &[2])];
    desk.write("stack.tif", tiff_row(1, with_alpha, &[&[0, 255], &[255, 0]]));
    assert_eq!(each(&desk.analyze(&["stack.tif"]), "/found"), json!([0, 1]));
}

#[test]
fn a_folder_is_read_in_natural_order_without_its_strays() {
    let desk = Desk::new();
    for (name, x) in [("img10.pgm", 10), ("IMG2.PGM", 2), ("img1.pgm", 1), ("img003.pgm", 3), ("sub.png/4.pgm", 4)] {
        desk.write(&format!("shots/{name}"), pgm(x));
    }
    for stray in ["shots/Thumbs.db", "shots/._img1.pgm", "notes/readme.txt"] {
        desk.write(stray, "x");
    }
    assert_eq!(each(&desk.analyze(&["shots"]), "/input"), json!(["img1.pgm", "IMG2.PGM", "img003.pgm", "img10.pgm"]));
    assert_refused(&desk.run("analyze", &["notes"]), 1, &["notes", "holds no"]);
}

#[test]
fn unreadable_images_are_refused_with_the_cause() {
    let png = encoded(&GrayImage::from_vec(16, 8, dot(5)).unwrap().into(), ImageFormat::Png);
    let desk = Desk::new();
    for (file, cause) in [
        (&b""[..], "empty"),
        (b"<html>404</html>", "does not hold an image"),
        (&png[..png.len() - 25], "cut short"),
        (&pgm(1)[..50], "cut short"),
        (b"P5 60000 60000 65535\n", "60000x60000 is too large"),
        (b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 1\nMAXVAL 65535\nENDHDR\n\xff\xff", "TUPLTYPE"),
        (&tiff_row(60_000, &[(258, &[8]), (262, &[1])], &[&[0]]), "too large"),
        (&tiff_row(1, &[(258, &[24]), (262, &[1]), (339, &[3])], &[&[0; 3]]), "24-bit float"),
        (&tiff_row(1, &[(258, &[8]), (259, &[7]), (262, &[1]), (279, &[9999])], &[b"\xff\xd8"]), "cut short"),
    ] {
        desk.write("bad.png", file);
        assert_refused(&desk.run("analyze", &["bad.png"]), 1, &["bad.png", cause]);
    }
    assert_refused(&desk.run("analyze", &["bad.png", "absent.png"]), 1, &["absent.png"]);
    assert_refused(&desk.run("analyze", &[]), 2, &["needs an input"]);
}
