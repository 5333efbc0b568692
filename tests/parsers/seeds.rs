//! Valid inputs to start from, most of them the project's own examples.

use crate::array_files::{fits, npy};
use crate::tiff_row::{Tags, described_tiff_row, tiff_row};
use std::fs;
use std::path::{Path, PathBuf};

/// Every file under one of the repository's folders, in order.
pub fn files(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(crate::REPOSITORY).join(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().flat_map(|path| if path.is_dir() { files(path) } else { vec![path] }).collect()
}

fn examples(extension: &str) -> Vec<Vec<u8>> {
    let paths = ["config", "docs", "tests/compatibility"].into_iter().flat_map(files);
    let chosen = paths.filter(|path| path.extension().is_some_and(|own| own == extension));
    chosen.map(|path| fs::read(path).unwrap()).collect()
}

fn texts(extension: &str) -> impl Iterator<Item = String> {
    examples(extension).into_iter().map(|bytes| String::from_utf8(bytes).unwrap())
}

pub fn request() -> Vec<Vec<u8>> {
    let text: String = texts("md").chain(texts("jsonl")).collect();
    text.lines().filter(|line| line.starts_with(r#"{"cmd""#)).map(Vec::from).collect()
}

pub fn configuration() -> Vec<Vec<u8>> {
    let docs: String = texts("md").collect();
    let blocks = docs.split("```").filter_map(|block| block.strip_prefix("toml"));
    examples("toml").into_iter().chain(blocks.map(Vec::from)).collect()
}

pub fn calibration() -> Vec<Vec<u8>> {
    let others = [
        "width: 64\nheight: 48\ndistortion_model: equidistant\nK: [20, 0, 16, 0, 20, 12, 0, 0, 1]\nD: [0.1, 0, 0.01, 0]",
        r#"{"mtx": [[30, 1, 16], [0, 30, 12], [0, 0, 1]], "dist": [[-0.3, 0.1, 0, 0, 0, 0.1, 0, 0, 0, 0, 0, 0, 0.02, 0.1]]}"#,
        "cam0:\n  camera_model: pinhole\n  intrinsics: [20, 20, 16, 12]\n  distortion_model: none\n  resolution: [32, 24]",
        "M1: [20, 0, 16, 0, 20, 12, 0, 0, 1]\nD1: [0.1, 0, 0.01, 0, 0]",
    ];
    examples("yaml").into_iter().chain(others.map(Vec::from)).collect()
}

pub fn recording() -> Vec<Vec<u8>> {
    examples("mcap")
}

fn samples(count: usize) -> impl Iterator<Item = u8> {
    (0..count).map(|index| (index * index / 3) as u8)
}

pub fn image() -> Vec<Vec<u8>> {
    let (bits, photometric, orientation, channels, planar, palette) = (258, 262, 274, 277, 284, 320);
    let row: Vec<_> = samples(20).collect();
    let planes: Tags = &[(273, &[8, 13, 18]), (279, &[5; 3]), (planar, &[2])];
    let pnm = |header: &str, bytes| header.bytes().chain(samples(bytes)).collect::<Vec<_>>();
    let rows: Vec<_> = row.chunks(5).collect();
    let described = |note| described_tiff_row(note, 5, &[(bits, &[8]), (photometric, &[1])], &rows);
    vec![
        tiff_row(5, &[(bits, &[16]), (photometric, &[1])], &[&row[..10], &row[10..]]),
        tiff_row(5, &[(bits, &[1]), (photometric, &[0]), (orientation, &[6])], &[&row[9..10]]),
        tiff_row(5, &[(bits, &[2]), (photometric, &[3]), (palette, &[0, 9, 99, 65_535].repeat(3))], &[&row[8..10]]),
        tiff_row(5, &[(bits, &[8; 4]), (photometric, &[5]), (channels, &[4])], &[&row]),
        tiff_row(5, &[&[(bits, &[8; 3][..]), (photometric, &[2]), (channels, &[3])], planes].concat(), &[&row]),
        tiff_row(
            3,
            &[(bits, &[8]), (photometric, &[1]), (322, &[2]), (323, &[2]), (324, &[8, 12]), (325, &[4, 4])],
            &[&row],
        ),
        tiff_row(5, &[(bits, &[12]), (photometric, &[1])], &[&row[..8], &row[8..16]]),
        tiff_row(5, &[(bits, &[32]), (photometric, &[1]), (317, &[3]), (339, &[3])], &[&row]),
        tiff_row(5, &[(bits, &[16]), (photometric, &[1]), (317, &[2]), (339, &[2])], &[&row[..10]]),
        tiff_row(5, &[(bits, &[8]), (259, &[32_773]), (photometric, &[1])], &[&[1, 7, 9, 254, 200]]),
        tiff_row(2, &[(bits, &[8]), (259, &[50_000]), (photometric, &[1])], &[b"\x28\xb5\x2f\xfd\x20\x02\x11\0\0ab"]),
        described("ImageJ=1.54\nimages=4\nchannels=2\nslices=2\norder=zct"),
        described(r#"{"shape": [2, 2, 1, 5], "axes": "CTYX", "truncated": true}"#),
        described(
            r#"<OME UUID="a"><Image><Pixels DimensionOrder="XYZCT" SizeC="2" SizeZ="3" SignificantBits="9">
            <TiffData IFD="0" FirstC="1" PlaneCount="1"><UUID>a</UUID></TiffData></Pixels></Image></OME>"#,
        ),
        pnm("P5 5 3 255\n", 15).repeat(2),
        pnm("P6 2 1 65535\n", 12),
        pnm("P2 2 1 1023\n7 1000\n", 0),
    ]
}

pub fn array() -> Vec<Vec<u8>> {
    let data: Vec<_> = samples(48).collect();
    let pfm = |header: &str, bytes| [header.as_bytes(), &data[..bytes]].concat();
    let extension = fits("XTENSION='IMAGE' BITPIX=-32 NAXIS=2 NAXIS1=3 NAXIS2=2 PCOUNT=0 EXTNAME='SCI'", &data[..24]);
    vec![
        fits("SIMPLE=T BITPIX=16 NAXIS=3 NAXIS1=4 NAXIS2=3 NAXIS3=2 BZERO=32768", &data),
        fits("SIMPLE=T BITPIX=8 NAXIS=3 NAXIS1=4 NAXIS2=4 NAXIS3=3 CTYPE3='RGB' BSCALE=2.0 BLANK=3", &data),
        [fits("SIMPLE=T BITPIX=8 NAXIS=0", &[]), extension.repeat(2)].concat(),
        npy("<u2", false, "(2, 2, 6)", &data),
        npy("|u1", true, "(4, 4, 3)", &data),
        npy(">f8", false, "(3, 1, 2)", &data),
        npy("|b1", false, "(2, 2, 3, 4)", &data),
        pfm("Pf\n3 2\n-1.0\n", 24).repeat(2),
        pfm("PF\n# note\n2 2\n1\n", 48),
        pfm("Ph\n4 3\n-1\n", 24),
    ]
}

/// Each format at 16x16: in one padded buffer, or three, or as JPEG.
pub fn camera() -> Vec<Vec<u8>> {
    let mut jpeg = Vec::new();
    let gray: Vec<_> = samples(256).collect();
    jpeg_encoder::Encoder::new(&mut jpeg, 50).encode(&gray, 16, 16, jpeg_encoder::ColorType::Luma).unwrap();
    let plane = [70u16, 4000, 6, 3900].map(u16::to_le_bytes).concat();
    let formats = 0..centroidd::source::v4l2::Fourcc::readable().count() as u8;
    let whole = [0, 4000, 0, jpeg.len() as u16].map(u16::to_le_bytes).concat();
    let seeds = |format| {
        [(0, &whole), (0, &plane), (2, &plane)]
            .map(|(extra, plane)| [&[format, 16, 16, extra][..], &plane.repeat(3), &jpeg].concat())
    };
    formats.flat_map(seeds).collect()
}

pub fn pixels() -> Vec<Vec<u8>> {
    let layouts = [("mono", 15), ("mono12", 30), ("420jpeg", 27), ("411", 27), ("422p10", 66), ("444alpha", 60)];
    let clips = layouts.map(|(name, bytes)| {
        let header = format!("YUV4MPEG2 W5 H3 F30000:1001 Ip A1:1 C{name} XCOLORRANGE=FULL\n");
        let frame: Vec<_> = "FRAME\n".bytes().chain(samples(bytes)).collect();
        [header.as_bytes(), &frame, &frame].concat()
    });
    let raw = (0..18).map(|format| [format, 0, 0, 70, 6, 3].into_iter().chain(samples(99)).collect());
    clips.into_iter().chain(raw).collect()
}
