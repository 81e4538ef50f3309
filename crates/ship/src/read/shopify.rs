//! Documented commands of the Shopify CLI, and the GraphQL that they run.

use apollo_parser::cst::{CstNode, Definition};
use sayso_extract::invocations::without_skill_folder;
use sayso_extract::manuals::{command_at, ends_command, manuals, split_words};
use sayso_model::{Artifact, Facts, Role, Span, extension, is_test_path, one_line};
use sayso_schema::ship::OperationType;

use crate::facts::ShopifyCommand;

const OPERATIONS: [&str; 8] = [
    "store bulk execute",
    "app bulk execute",
    "store execute",
    "app execute",
    "store auth",
    "store graphiql",
    "store delete",
    "app graphiql",
];
const ALLOW_VARIABLE: &str = "SHOPIFY_FLAG_ALLOW_MUTATIONS";

pub fn read_commands(artifact: &Artifact, facts: &Facts) -> Vec<ShopifyCommand> {
    let mut commands: Vec<ShopifyCommand> = Vec::new();
    for document in manuals(artifact, facts) {
        let file = artifact.file(document.file);
        for (at, _) in file.text.match_indices("shopify ") {
            let command = command_at(file, document, at);
            let (before, text) = command.text.split_at(at - command.start);
            let is_first = split_words(before).iter().all(|(_, word)| {
                word.contains('=')
                    || !word.contains(char::is_alphabetic) && !word.contains('#')
                    || matches!(word.as_str(), "npx" | "env")
            });
            let span = Span::new(document.file, at..at + text.trim_end().len());
            let found = (is_first && command.role != Role::Forbidden)
                .then(|| read_command(text, before, &file.text[..at], span, artifact));
            commands.extend(found.flatten().filter(|new| {
                !commands.iter().any(|old| {
                    (&old.command, old.allows_mutations, &old.query_file)
                        == (&new.command, new.allows_mutations, &new.query_file)
                })
            }));
        }
    }
    commands
}

fn read_command(
    text: &str,
    before: &str,
    earlier: &str,
    span: Span,
    artifact: &Artifact,
) -> Option<ShopifyCommand> {
    let words: Vec<_> = split_words(text)
        .into_iter()
        .map(|(_, word)| word)
        .take_while(|it| !ends_command(it))
        .collect();
    let spoken =
        words[1..].iter().take(3).map(|word| word.replace(':', " ") + " ").collect::<String>();
    let operation =
        OPERATIONS.into_iter().find(|operation| spoken.starts_with(&format!("{operation} ")))?;
    let variable = |name: &str| {
        let assignment = format!("{name}=");
        let exported = earlier
            .rfind(&format!("export {assignment}"))
            .and_then(|at| earlier[at..].lines().next());
        let words =
            split_words(before).into_iter().chain(split_words(exported.unwrap_or_default()));
        words.filter_map(|(_, word)| word.strip_prefix(&assignment).map(str::to_owned)).next()
    };
    let option = |names: &[&str]| {
        words.iter().enumerate().find_map(|(index, word)| match word.split_once('=') {
            Some((name, value)) if names.contains(&name) => Some(value.to_owned()),
            _ => words.get(index + 1).filter(|_| names.contains(&word.as_str())).cloned(),
        })
    };
    let query_file = option(&["--query-file"]).or_else(|| variable("SHOPIFY_FLAG_QUERY_FILE"));
    let query_file = query_file
        .map(|path| without_skill_folder(&path.replace('\\', "/"), &artifact.folder).0.to_owned());
    let query = match &query_file {
        // A file from the repository around the skill is held under a path that climbs to it.
        Some(path) if !path.starts_with("..") => artifact
            .files
            .iter()
            .find(|file| file.path.trim_start_matches("../") == path && !file.text.is_empty())
            .map(|file| file.text.clone()),
        Some(_) => None,
        None => option(&["--query", "-q"]).or_else(|| variable("SHOPIFY_FLAG_QUERY")),
    };
    let is_on = |value: &str| !matches!(value.to_lowercase().as_str(), "" | "0" | "false" | "no");
    let has_flag = words.iter().any(|word| {
        word == "--allow-mutations" || word.strip_prefix("--allow-mutations=").is_some_and(is_on)
    });
    Some(ShopifyCommand {
        operation: operation.to_owned(),
        command: one_line(&text.replace("\\\n", " ")),
        span,
        query_file,
        has_query: query.is_some(),
        operation_type: query.map_or(OperationType::Unknown, |query| operation_in(&query).0),
        allows_mutations: has_flag || variable(ALLOW_VARIABLE).is_some_and(|value| is_on(&value)),
    })
}

/// The gravest operation of a GraphQL document, and where it starts.
fn operation_in(query: &str) -> (OperationType, usize) {
    let tree = apollo_parser::Parser::new(query).token_limit(200_000).parse();
    let operations = tree.document().definitions().filter_map(|definition| {
        let Definition::OperationDefinition(operation) = definition else { return None };
        let keyword = operation.operation_type();
        let start = usize::from(operation.syntax().text_range().start());
        let is_mutation = keyword.is_some_and(|keyword| keyword.mutation_token().is_some());
        Some((if is_mutation { OperationType::Mutation } else { OperationType::Query }, start))
    });
    // What does not parse cannot be vouched for as a mere query.
    let found = operations
        .min()
        .filter(|(kind, _)| *kind == OperationType::Mutation || tree.errors().len() == 0);
    found.unwrap_or((OperationType::Unknown, 0))
}

pub fn read_mutations(artifact: &Artifact) -> Vec<Span> {
    let files = artifact.each_file().filter(|(_, file)| {
        matches!(extension(&file.path), "graphql" | "gql") && !is_test_path(&file.path)
    });
    let mutations = files
        .map(|(id, file)| (id, operation_in(&file.text)))
        .filter(|(_, it)| it.0 == OperationType::Mutation);
    mutations.map(|(id, (_, start))| Span::new(id, start..start + "mutation".len())).collect()
}
