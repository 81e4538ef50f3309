//! Edits to a TOML document that keep the comments which people wrote in it.

use toml_edit::{Array, ArrayOfTables, Decor, DocumentMut, Item, RawString, Table, Value};

/// Gives a table the content of another. What is unchanged stays as it is written.
pub fn update_table(old: &mut Table, new: Table) {
    let gone: Vec<String> =
        old.iter().map(|(key, _)| key.to_owned()).filter(|key| !new.contains_key(key)).collect();
    let mut orphans = String::new();
    for (key, item) in gone.iter().filter_map(|key| old.remove_entry(key)) {
        orphans += &comment_lines(key.leaf_decor().prefix());
        orphans += &comment_lines(item.as_value().and_then(|value| value.decor().suffix()));
    }
    if !orphans.is_empty() {
        let above = old.decor().prefix().and_then(RawString::as_str).unwrap_or("\n").to_owned();
        old.decor_mut().set_prefix(above + &orphans);
    }
    for (key, item) in new {
        match (old.get_mut(&key), item) {
            (Some(Item::Table(known)), Item::Table(table)) => update_table(known, table),
            (Some(Item::Value(Value::Array(known))), Item::Value(Value::Array(list))) => {
                update_list(known, &list)
            }
            (Some(Item::Value(known)), Item::Value(mut value)) => {
                *value.decor_mut() = known.decor().clone();
                *known = value;
            }
            (_, item) => drop(old.insert(&key, item)),
        }
    }
}

/// For a sorted list of strings.
fn update_list(old: &mut Array, new: &Array) {
    if old.iter().map(Value::as_str).eq(new.iter().map(Value::as_str)) {
        return;
    }
    // The parser hangs a comment on the item after it, also when it ends the line of the item
    // before.
    let decors = old.iter().map(|item| item.decor().prefix()).chain([Some(old.trailing())]);
    let comments: Vec<_> =
        decors.map(|raw| raw.and_then(RawString::as_str).unwrap_or_default()).collect();
    let mut list = Array::new();
    let mut pending = comments[0].split('\n').next().unwrap_or_default().trim_end().to_owned();
    let mut is_kept = vec![false; old.len()];
    for item in new {
        let index = old.iter().position(|known| known.as_str() == item.as_str());
        let above = index.map(|index| lines_below_first(comments[index])).unwrap_or_default();
        list.push_formatted(item.clone().decorated(format!("{pending}\n{above}    "), ""));
        pending = index
            .and_then(|index| comments[index + 1].split('\n').next())
            .unwrap_or_default()
            .trim_end()
            .to_owned();
        index.into_iter().for_each(|index| is_kept[index] = true);
    }
    let mut trailing = pending + "\n";
    for index in (0..old.len()).filter(|index| !is_kept[*index]) {
        trailing += &lines_below_first(comments[index]);
        trailing += &indented_comments(comments[index + 1].split('\n').take(1));
    }
    trailing += &lines_below_first(comments[old.len()]);
    list.set_trailing_comma(!list.is_empty());
    list.set_trailing(trailing);
    *list.decor_mut() = old.decor().clone();
    *old = list;
}

fn lines_below_first(text: &str) -> String {
    indented_comments(text.split('\n').skip(1))
}

fn indented_comments<'t>(lines: impl Iterator<Item = &'t str>) -> String {
    lines
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .map(|line| format!("    {line}\n"))
        .collect()
}

fn comment_lines(raw: Option<&RawString>) -> String {
    let lines = raw.and_then(RawString::as_str).unwrap_or_default().lines().map(str::trim);
    lines.filter(|line| !line.is_empty()).map(|line| format!("{line}\n")).collect()
}

/// Removes entries of an array of tables, by their index. A comment directly above one goes with
/// it, and any other stays.
pub fn remove_tables(document: &mut DocumentMut, key: &str, is_gone: impl Fn(usize) -> bool) {
    let Some(Item::ArrayOfTables(tables)) = document.get_mut(key) else { return };
    let mut orphans = String::new();
    for (index, mut table) in
        std::mem::replace(tables, ArrayOfTables::new()).into_iter().enumerate()
    {
        let above = prefix_of(table.decor());
        if is_gone(index) {
            let detached = above.rsplit_once("\n\n").map_or("", |(detached, _)| detached);
            orphans.extend(
                Some(detached).filter(|text| text.contains('#')).map(|text| format!("{text}\n")),
            );
            continue;
        }
        table.decor_mut().set_prefix(std::mem::take(&mut orphans) + &above);
        tables.push(table);
    }
    let trailing = orphans + document.trailing().as_str().unwrap_or_default();
    document.set_trailing(trailing);
}

fn prefix_of(decor: &Decor) -> String {
    decor.prefix().and_then(RawString::as_str).unwrap_or("\n").to_owned()
}
