use crate::images::load;
use crate::samples::values;
use crate::tiff_row::{Tags, described_tiff_row, tiff_row};
use crate::{Desk, assert_refused, dot, each, pgm};
use centroidd::frame::{Depth, Format};
use serde_json::json;
use std::io::Cursor;
use tiff::encoder::{Compression, DeflateLevel, Predictor, TiffEncoder, colortype};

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
fn samples_of_every_type_keep_their_values() {
    let cases: [(u16, u16, Vec<u8>); 8] = [
        (2, 8, vec![3, 100]),
        (2, 16, [3i16, 100].map(i16::to_be_bytes).concat()),
        (1, 32, [3u32, 100].map(u32::to_be_bytes).concat()),
        (2, 64, [3i64, 100].map(i64::to_be_bytes).concat()),
        (3, 16, vec![0x42, 0, 0x56, 0x40]),
        (3, 32, [3f32, 100.0].map(f32::to_be_bytes).concat()),
        (3, 64, [3f64, 100.0].map(f64::to_be_bytes).concat()),
        (1, 12, vec![0x00, 0x30, 0x64]),
    ];
    for (kind, bits, row) in cases {
        let file = tiff_row(2, &[(258, &[bits]), (262, &[1]), (339, &[kind])], &[&row]);
        assert_eq!(values(&file, "").unwrap(), [[3, 100]], "{kind} {bits}");
    }
    // 3.0 and 100.0 with their bytes sorted by rank, as differences.
    let predicted = [0x40, 0x02, 0xfe, 0x88, 0x38, 0, 0, 0];
    let file = tiff_row(2, &[(258, &[32]), (262, &[1]), (317, &[3]), (339, &[3])], &[&predicted]);
    assert_eq!(values(&file, "").unwrap(), [[3, 100]]);
}

#[test]
fn packed_samples_keep_their_depth() {
    for bits in [10, 12, 14] {
        let samples = [(1u16 << bits) - 1, 1, 678];
        let row = samples.iter().fold(0u64, |row, &sample| row << bits | u64::from(sample)) << (64 - 3 * bits);
        let file = tiff_row(3, &[(258, &[bits]), (262, &[1])], &[&row.to_be_bytes()]);
        assert_eq!(load(&file), (Format::Gray, Depth::bits(bits as u8), samples.map(u16::to_le_bytes).concat()));
    }
}

#[test]
fn every_compression_gives_the_same_samples() {
    let samples: Vec<u16> = (0..40 * 30 * 3).map(|index| index / 7 * 101).collect();
    for compression in [Compression::Lzw, Compression::Deflate(DeflateLevel::Fast), Compression::Packbits] {
        let mut file = Cursor::new(Vec::new());
        let mut encoder =
            TiffEncoder::new(&mut file).unwrap().with_compression(compression).with_predictor(Predictor::Horizontal);
        encoder.write_image::<colortype::RGB16>(40, 30, &samples).unwrap();
        assert!(values(file.get_ref(), "").unwrap() == [&samples[..]]);
    }
    let zstd = ruzstd::encoding::compress_to_vec(&dot(5)[..], ruzstd::encoding::CompressionLevel::Fastest);
    let tags: Tags = &[(257, &[8]), (258, &[8]), (259, &[50_000]), (262, &[1])];
    assert_eq!(load(&tiff_row(16, tags, &[&zstd])).2, dot(5));
    assert!(values(&tiff_row(16, tags, &[&zstd[..12]]), "").unwrap_err().contains("damaged"));

    let mut fax = fax::encoder::Encoder::new(fax::VecWriter::new());
    fax.encode_line((0..16).map(|x| if x == 5 { fax::Color::Black } else { fax::Color::White }), 16).unwrap();
    let file = tiff_row(16, &[(258, &[1]), (259, &[4]), (262, &[1])], &[&fax.finish().unwrap().finish()]);
    assert_eq!(load(&file).2, dot(5)[32..48]);

    let mut jpeg = Vec::new();
    jpeg_encoder::Encoder::new(&mut jpeg, 100).encode(&[77; 8], 8, 1, jpeg_encoder::ColorType::Luma).unwrap();
    assert_eq!(load(&tiff_row(8, &[(258, &[8]), (259, &[7]), (262, &[1])], &[&jpeg])).2, [77; 8]);
}

#[test]
fn one_strip_may_hold_more_than_128_mebibytes() {
    let (width, height, bytes) = (4100u32, 4100, 4100 * 4100 * 8);
    let tags = [(256u16, width), (257, height), (258, 64), (262, 1), (273, 4096), (279, bytes), (339, 3)];
    let entries = tags.map(|(tag, value)| [&tag.to_le_bytes()[..], &[4, 0, 1, 0, 0, 0], &value.to_le_bytes()].concat());
    let desk = Desk::new();
    let path = desk.write("large.tif", [&b"II*\0\x08\0\0\0\x07\0"[..], &entries.concat()].concat());
    let file = std::fs::File::options().write(true).open(path).unwrap();
    std::os::unix::fs::FileExt::write_all_at(&file, &50_000f64.to_le_bytes(), u64::from(4096 + bytes - 8)).unwrap();
    assert_eq!(each(&desk.analyze(&["large.tif"]), "/objects/0/bbox"), json!([[4099, 4099, 1, 1]]));
}

#[test]
fn a_microscopes_colour_table_is_not_measured_but_a_pictures_palette_is() {
    let green: Vec<u16> = (0..3 * 256).map(|index| if index / 256 == 1 { index % 256 * 257 } else { 0 }).collect();
    let file = |note| described_tiff_row(note, 1, &[(258, &[8]), (262, &[3]), (320, &green)], &[&[220]]);
    assert_eq!(values(&file("ImageJ=1.54"), "").unwrap(), [[220]]);
    assert_eq!(values(&file("<OME/>"), "").unwrap(), [[220]]);
    assert_eq!(values(&file("a picture"), "").unwrap(), [[0, 220, 0]]);
}
