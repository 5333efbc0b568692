//! FITS, PFM and NumPy files.

use crate::Desk;
use crate::array_files::{fits, npy};
use crate::samples::{values, warnings};

#[test]
fn fits_gives_its_stored_values_and_rows() {
    let cases = [
        ("BITPIX=8", vec![3, 200]),
        ("BITPIX=16", [3i16, 200].map(i16::to_be_bytes).concat()),
        ("BITPIX=16 BZERO=32768 BSCALE=1", [-32_765i16, -32_568].map(i16::to_be_bytes).concat()),
        ("BITPIX=16 BZERO=1.0D2 BSCALE=0.5", [-194i16, 200].map(i16::to_be_bytes).concat()),
        ("BITPIX=32", [3i32, 200].map(i32::to_be_bytes).concat()),
        ("BITPIX=64", [3i64, 200].map(i64::to_be_bytes).concat()),
        ("BITPIX=64 BZERO=9223372036854775808", [3, 200].map(|value| (i64::MIN + value).to_be_bytes()).concat()),
        ("BITPIX=-32", [3f32, 200.0].map(f32::to_be_bytes).concat()),
        ("BITPIX=-64", [3f64, 200.0].map(f64::to_be_bytes).concat()),
    ];
    for (cards, data) in cases {
        let file = fits(&format!("SIMPLE=T {cards} NAXIS=2 NAXIS1=1 NAXIS2=2"), &data);
        assert_eq!(values(&file, "").unwrap(), [[3, 200]], "{cards}");
    }
    let blank = fits("SIMPLE=T BITPIX=16 NAXIS=2 NAXIS1=2 NAXIS2=1 BLANK=-1", &[255, 255, 0, 9]);
    assert_eq!(values(&blank, "").unwrap(), [[0, 9]]);
}

#[test]
fn a_fits_cube_is_frames_unless_it_is_colour() {
    let cube = |more| fits(&format!("SIMPLE=T BITPIX=8 NAXIS=3 NAXIS1=2 NAXIS2=1 NAXIS3=3{more}"), &[1, 2, 3, 4, 5, 6]);
    assert_eq!(values(&cube(""), "").unwrap(), [[1, 2], [3, 4], [5, 6]]);
    assert_eq!(values(&cube(" CTYPE3='RGB'"), "").unwrap(), [[1, 3, 5, 2, 4, 6]]);
    assert!(values(&cube("")[..2885], "").unwrap_err().contains("cut short"));
}

#[test]
fn only_fits_images_like_the_first_are_its_later_frames() {
    let image =
        |name, value| fits(&format!("XTENSION='IMAGE' BITPIX=8 NAXIS=2 NAXIS1=1 NAXIS2=1 EXTNAME='{name}'"), &[value]);
    let table =
        |more| fits(&format!("XTENSION='BINTABLE' BITPIX=8 NAXIS=2 NAXIS1=8 NAXIS2=1 PCOUNT=3000{more}"), &[0; 3008]);
    let empty = fits("SIMPLE=T BITPIX=8 NAXIS=0", &[]);
    let file = [empty.clone(), table(""), image("SCI", 1), image("ERR", 2), image("SCI", 3)].concat();
    assert_eq!(values(&file, "").unwrap(), [[1], [3]]);
    let desk = Desk::new();
    desk.write("sky.fits", file);
    assert!(warnings(&desk, &["sky.fits"])[0].contains("ERR"));
    assert!(values(&empty, "").unwrap_err().contains("without an image"));
    assert!(values(&[empty, table(" ZIMAGE=T")].concat(), "").unwrap_err().contains("funpack"));
}

#[test]
fn pfm_is_the_right_way_up() {
    let little = [&b"Pf\n1 2\n-1.0\n"[..], &[3f32, 200.0].map(f32::to_le_bytes).concat()].concat();
    assert_eq!(values(&little, "").unwrap(), [[200, 3]]);
    let big = [&b"PF\r\n1 2\r\n1\r\n"[..], &[1f32, 2.0, 3.0, 4.0, 5.0, 6.0].map(f32::to_be_bytes).concat()].concat();
    assert_eq!(values(&big, "").unwrap(), [[4, 5, 6, 1, 2, 3]]);
}

#[test]
fn a_numpy_array_is_read_by_its_shape() {
    let read = |number, is_fortran, shape| values(&npy(number, is_fortran, shape, &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]), "");
    assert_eq!(read("|u1", false, "(2, 1, 5)").unwrap(), [[0, 1, 2, 3, 4], [5, 6, 7, 8, 9]]);
    assert_eq!(read("|u1", false, "(1, 2, 3)").unwrap(), [[0, 1, 2, 3, 4, 5]]);
    assert_eq!(read("|u1", true, "(2, 3)").unwrap(), [[0, 2, 4, 1, 3, 5]]);
    assert_eq!(read(">u2", false, "(1, 2)").unwrap(), [[1, 515]]);
    assert_eq!(read("|b1", false, "(1, 2)").unwrap(), [[0, 255]]);
    for (number, shape, cause) in [
        ("|O", "(1, 1)", "not of plain numbers"),
        ("<c8", "(1, 1)", "not of plain numbers"),
        ("|u1", "(10,)", "shape is [10]"),
        ("|u1", "(1, 5, 2)", "source.channel"),
        ("|u1", "(4, 4)", "cut short"),
        ("<f8", "(60000, 60000)", "too large"),
    ] {
        assert!(read(number, false, shape).unwrap_err().contains(cause), "{cause}");
    }
}
