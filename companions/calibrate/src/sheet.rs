//! The command `calibrate board`: a board to print, at its true size.

use crate::board::{self, Board, BoardOptions, Pattern};
use anyhow::{Result, bail};
use centroidd::config::ConfigError;
use centroidd::output::{self, Inputs};
use clap::ValueEnum;
use std::path::PathBuf;

/// All lengths are in millimetres. Printers leave this much blank, and the board needs a light margin.
const MARGIN: f64 = 10.0;
const POINTS_PER_MM: f64 = 72.0 / 25.4;
/// As a share of the spacing.
const DOT_WIDTH: f64 = 0.5;

/// Make a board to print
#[derive(clap::Args)]
pub struct Sheet {
    #[command(flatten)]
    board: BoardOptions,
    /// The distance between neighbouring corners or dots, in millimetres
    #[arg(long, value_name = "MM", value_parser = board::spacing)]
    spacing: f64,
    /// The size of the page [default: the smallest of A4 to A0 that holds the board]
    #[arg(long, value_enum, ignore_case = true)]
    paper: Option<Paper>,
    /// The PDF file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Paper {
    A4,
    A3,
    A2,
    A1,
    A0,
    Letter,
    Tabloid,
}

impl Paper {
    /// The longer side first.
    fn size(self) -> [f64; 2] {
        match self {
            Self::A4 => [297.0, 210.0],
            Self::A3 => [420.0, 297.0],
            Self::A2 => [594.0, 420.0],
            Self::A1 => [841.0, 594.0],
            Self::A0 => [1189.0, 841.0],
            Self::Letter => [279.4, 215.9],
            Self::Tabloid => [431.8, 279.4],
        }
    }
}

impl Sheet {
    pub fn execute(self) -> Result<()> {
        if self.out.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("pdf")) {
            bail!(ConfigError(format!("--out takes a name such as board.pdf, not {}", self.out.display())));
        }
        if self.spacing < 1.0 {
            bail!(ConfigError(format!("--spacing is in millimetres, and {} is too fine to print", self.spacing)));
        }
        let board = self.board.board();
        // It reaches one step past its outer points.
        let steps = [board.columns, board.rows].map(|count| (count + 1) as f64);
        let page_of = |paper: Paper| {
            let [long, short] = paper.size();
            if board.columns < board.rows { [short, long] } else { [long, short] }
        };
        let widest =
            |paper| (0..2).map(|axis| (page_of(paper)[axis] - 2.0 * MARGIN) / steps[axis]).fold(f64::MAX, f64::min);
        let smallest = Paper::value_variants().iter().copied().find(|&paper| self.spacing <= widest(paper));
        let paper = self.paper.or(smallest).unwrap_or(Paper::A0);
        if self.spacing > widest(paper) {
            let most = (10.0 * widest(paper)).floor() / 10.0;
            bail!(ConfigError(format!("the board does not fit on {paper:?}, where --spacing can be at most {most}")));
        }
        Inputs::new(None::<PathBuf>).spare(&self.out)?;
        output::save(&self.out, document(page_of(paper), &drawing(&board, self.spacing, page_of(paper))).as_bytes())?;
        log::info!(
            "print {} on {paper:?} at 100%, not fitted to the page, and glue it to something flat",
            self.out.display()
        );
        Ok(())
    }
}

/// In PDF's operators.
fn drawing(board: &Board, spacing: f64, [width, height]: [f64; 2]) -> String {
    let Board { pattern, columns, rows } = *board;
    let cells =
        |extra: usize| (0..rows + extra).flat_map(move |y| (0..columns + extra).map(move |x| (x as i32, y as i32)));
    let (option, marks) = match pattern {
        Pattern::Chessboard => {
            let dark = cells(1).filter(|(x, y)| (x + y) % 2 == 0);
            ("chessboard", String::from_iter(dark.map(|(x, y)| format!("{} {} 1 1 re\n", x - 1, y - 1))) + "f")
        }
        // A line of no length with round caps is a disc.
        Pattern::Dots => {
            let dots = String::from_iter(cells(0).map(|(x, y)| format!("{x} {y} m {x} {y} l\n")));
            ("dots", format!("{DOT_WIDTH} w 1 J\n{dots}S"))
        }
    };
    // The marks' unit is the spacing, their origin is the first point, and y points down.
    let [scale, left, top, margin] =
        [spacing, (width - (columns - 1) as f64 * spacing) / 2.0, (height + (rows - 1) as f64 * spacing) / 2.0, MARGIN]
            .map(|length| length * POINTS_PER_MM);
    format!(
        "q 0.5 g BT /F 7 Tf {margin:.4} 16 Td (--{option} {columns}x{rows} --spacing {spacing}    Print at 100%.) Tj ET Q\n\
         {scale:.4} 0 0 -{scale:.4} {left:.4} {top:.4} cm\n{marks}"
    )
}

/// A PDF file of one page.
fn document(size: [f64; 2], drawing: &str) -> String {
    let [width, height] = size.map(|side| side * POINTS_PER_MM);
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R /ViewerPreferences << /PrintScaling /None >> >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        &format!(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {width:.4} {height:.4}] /Contents 5 0 R \
             /Resources << /Font << /F 4 0 R >> >> >>"
        ),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        &format!("<< /Length {} >>\nstream\n{drawing}\nendstream", drawing.len()),
    ];
    let (mut file, mut index) = ("%PDF-1.6\n".to_owned(), "0000000000 65535 f \n".to_owned());
    for (number, object) in (1..).zip(objects) {
        index += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let count = objects.len() + 1;
    format!(
        "{file}xref\n0 {count}\n{index}trailer\n<< /Size {count} /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n",
        file.len()
    )
}
