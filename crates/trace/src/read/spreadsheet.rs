//! A CSV file as the rows of a table, however a spreadsheet saved it.

use sayso_model::{FileId, Span, one_line};

use super::blocks::{Block, Shape};
use super::pattern;

pub fn rows(text: &str, file: FileId) -> Vec<Block> {
    let readings = [b'|', b'\t', b';', b','].map(|delimiter| records(text, delimiter));
    // The right delimiter finds the most column names, and else gives the most rows of one width.
    let fit = |records: &Vec<Record>| {
        let widest = records.iter().map(|(cells, _)| cells.len()).max().unwrap_or(0);
        let regular =
            records.iter().filter(|(cells, _)| cells.len() == widest && widest > 1).count();
        (header_of(records).map(|index| column_names(&records[index].0)), regular)
    };
    let mut records = readings.into_iter().max_by_key(fit).unwrap_or_default();
    let header = match header_of(&records) {
        Some(index) => {
            records.drain(..=index).next_back().map(|(cells, _)| cells).unwrap_or_default()
        }
        None => Vec::new(),
    };
    if header.len() == 1 {
        // With one column, no character separates anything.
        records.iter_mut().for_each(|(cells, _)| *cells = vec![cells.join(", ")]);
    }
    let names: Vec<_> = header.iter().map(|name| name.to_lowercase()).collect();
    let row = |(cells, range): Record| {
        let named = cells
            .iter()
            .enumerate()
            .map(|(at, cell)| (names.get(at).cloned().unwrap_or_default(), cell.clone()));
        Block::new(Shape::Row(named.collect()), 0, cells.join(" | "), Span::new(file, range))
    };
    records.into_iter().filter(|(cells, _)| *cells != header).map(row).collect()
}

type Record = (Vec<String>, std::ops::Range<usize>);

fn records(text: &str, delimiter: u8) -> Vec<Record> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut records = Vec::new();
    let mut record = csv::StringRecord::new();
    // Reading UTF-8 from memory with rows of any width cannot fail.
    while reader.read_record(&mut record).unwrap_or(false) {
        let from = record.position().map_or(0, |it| it.byte() as usize);
        let end = reader.position().byte() as usize;
        let written = text.get(from..end).unwrap_or_default();
        let start = from + written.len() - written.trim_start().len();
        let cells: Vec<_> = record.iter().map(one_line).collect();
        if cells.iter().any(|cell| !cell.is_empty())
            && !["sep=", "```"].iter().any(|mark| written.trim_start().starts_with(mark))
        {
            records.push((cells, start..start + written.trim().len()));
        }
    }
    records
}

/// The row that names the columns, which a title may precede.
fn header_of(records: &[Record]) -> Option<usize> {
    let named = records.iter().take(10).map(|(cells, _)| column_names(cells)).enumerate();
    named
        .filter(|(_, names)| *names > 0)
        .min_by_key(|(_, names)| std::cmp::Reverse(*names))
        .map(|(index, _)| index)
}

fn column_names(cells: &[String]) -> usize {
    let name = pattern!(
        r"(?i)^(?:[a-z]+[ _-])?(?:id|key|#|no\.?|ref|requirements?|description|text|summary|title|story|task|priority|type|criteria)$"
    );
    cells.iter().filter(|cell| name.is_match(cell)).count()
}
