use crate::tiff_row::tiff_row;
use crate::{Desk, assert_refused, dot, each, pgm};
use centroidd::frame::{Depth, Format};
use centroidd::source::{Image, Reading};
use image::{DynamicImage, GrayImage, ImageFormat};
use serde_json::json;
use std::io::Cursor;

pub fn load(file: &[u8]) -> (Format, Depth, Vec<u8>) {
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
fn a_bitmap_needs_no_file_header() {
    let bmp = encoded(&GrayImage::from_vec(16, 8, dot(5)).unwrap().into(), ImageFormat::Bmp);
    assert_eq!(load(&bmp[14..]), load(&bmp));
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
fn unreadable_images_are_refused_with_the_cause() {
    let png = encoded(&GrayImage::from_vec(16, 8, dot(5)).unwrap().into(), ImageFormat::Png);
    let desk = Desk::new();
    for (file, cause) in [
        (&b""[..], "empty"),
        (b"<html>404</html>", "does not hold an image"),
        (&png[..png.len() - 25], "cut short"),
        (b"PK\x03\x04", "ZIP archive, as .npz"),
        (b"\x1f\x8b\x08", "gzip"),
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
