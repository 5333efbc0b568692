//! OME-XML, which says what each page of a file, or of a set of files, shows.

use super::run::{PageRun, planes};
use roxmltree::{Document, Node};

/// The runs of this file's pages, and the significant bits. Each page holds `samples` of the channels.
pub fn read(text: &str, samples: u64) -> Option<(Vec<PageRun>, Option<u8>)> {
    let document = Document::parse(text).ok().filter(|document| document.root_element().has_tag_name("OME"))?;
    let (root, mut runs, mut bits) = (document.root_element(), Vec::<PageRun>::new(), None);
    for pixels in children(root, "Image").flat_map(|image| children(image, "Pixels")) {
        bits = bits.or(pixels.attribute("SignificantBits").and_then(|bits| bits.parse().ok()));
        let length = |axis| number(pixels, &format!("Size{axis}")).unwrap_or(1) / if axis == 'C' { samples } else { 1 };
        let order = pixels.attribute("DimensionOrder").unwrap_or("XYCZT").chars().skip(2).take(3);
        let axes: Vec<_> = order.map(|axis| (axis, length(axis).max(1))).collect();
        let next_page = runs.last().map_or(0, |run| run.pages.end);
        if children(pixels, "TiffData").next().is_none() {
            runs.push(PageRun::new(next_page..next_page.saturating_add(planes(&axes)), 0, &axes));
        }
        for data in children(pixels, "TiffData") {
            let file = children(data, "UUID").next().and_then(|uuid| uuid.text()).map(str::trim);
            if file.zip(root.attribute("UUID")).is_some_and(|(file, own)| file != own) {
                continue;
            }
            let first_plane = axes.iter().rev().fold(0u64, |plane, (axis, length)| {
                plane.saturating_mul(*length).saturating_add(number(data, &format!("First{axis}")).unwrap_or(0))
            });
            let count = number(data, "PlaneCount").or(number(data, "NumPlanes"));
            let count = count.unwrap_or(if data.has_attribute("IFD") { 1 } else { planes(&axes) });
            let start = number(data, "IFD").unwrap_or(0);
            runs.push(PageRun::new(start..start.saturating_add(count), first_plane, &axes));
        }
    }
    Some((runs, bits))
}

fn children<'a, 'text>(node: Node<'a, 'text>, name: &'a str) -> impl Iterator<Item = Node<'a, 'text>> {
    node.children().filter(move |child| child.has_tag_name(name))
}

fn number(node: Node, attribute: &str) -> Option<u64> {
    node.attribute(attribute)?.parse().ok()
}
