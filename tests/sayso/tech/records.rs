//! Which record documents which technology.

use super::audit;
use crate::support::{Folder, assert_none, list, text};

const DESIGN: &str = "openspec/changes/archive/2026-03-01-rework/design.md";
const ADR: &str = "service/docs/adrs/0001-a.md";

fn using(name: &str) -> Folder {
    match name.split('/').next().is_some_and(|host| host.contains('.')) {
        true => Folder::new().file("a.go", format!("package a\nimport \"{name}\"\n")),
        false => Folder::new()
            .file("package.json", format!(r#"{{"dependencies": {{"{name}": "1"}}}}"#))
            .file("a.js", format!("import '{name}';")),
    }
}

/// Each satisfied check with its document.
fn matched(folder: &Folder, name: &str) -> Vec<String> {
    let tech = audit(folder);
    let technology = list(&tech["inventory"]).iter().find(|it| it["name"] == name).unwrap();
    list(&technology["matched"])
        .iter()
        .map(|it| format!("{} {}", text(&it["check"]), text(&it["document"])))
        .collect()
}

#[test]
fn names_match_as_whole_tokens() {
    let cases = [
        ("github.com/go-chi/chi/v5", "Select chi v5 HTTP Router", true),
        ("github.com/go-chi/chi/v5", "Architecture of the machine", false),
        ("charm.land/bubbletea/v2", "Adopt Bubble Tea", true),
        ("go.opentelemetry.io/otel", "Adopt OTel", true),
        ("github.com/prometheus/client_golang", "Prometheus metrics", true),
        ("github.com/acme/acme-cloud", "Adopt Acme", true),
        ("github.com/acme/widget", "Adopt Acme", false),
        ("github.com/acme/widget", "Use `github.com/acme/widget`", true),
        ("github.com/acme/client", "Adopt a client", false),
        ("golang.org/x/sync", "Adopt Go", false),
        ("@tanstack/query", "Adopt TanStack", true),
        ("@sentry/react", "Adopt React", false),
        ("playwright", "Adopt playwright-extra", false),
        ("playwright-extra", "Adopt Playwright", false),
        ("solid-js", "Adopt SolidJS", true),
    ];
    assert_none(cases.into_iter().filter_map(|(name, title, expected)| {
        let is_matched =
            !matched(&using(name).file(ADR, format!("# 0001. {title}\n")), name).is_empty();
        (is_matched != expected).then(|| format!("{name} and {title}: {is_matched}"))
    }));
}

#[test]
fn a_change_adopts_by_its_table_its_radar_or_its_name() {
    let table = |rows: &str| format!("## Technology Adoption & Usage Rules\n\n{rows}\n");
    let cases = [
        (DESIGN, table("| Domain | Owner |\n|---|---|\n| `k0s` / zod (schemas) | a |"), true),
        (DESIGN, table("| Domain | Technology |\n|---|---|\n| Schemas | Zod |"), true),
        (DESIGN, table("| Domain | Technology |\n|---|---|\n| zod | Valibot |"), false),
        (DESIGN, table("| Domain | Owner |\n|---|---|\n| n/a — zod is not needed | a |"), false),
        (DESIGN, table("## Alternatives\n\n| Domain |\n|---|\n| zod |"), false),
        (DESIGN, table("```\n| Domain |\n|---|\n| zod |\n```"), false),
        (DESIGN, "---\ntech-radar:\n  - name: Zod\n    ring: Trial\n---\n".to_owned(), true),
        ("openspec/archive/2026-03-01-adopt-zod/.openspec.yaml", String::new(), true),
        ("openspec/changes/replace-yup-with-zod/proposal.md", String::new(), true),
        ("openspec/changes/migrate-zod-to-yup/proposal.md", String::new(), false),
        ("openspec/changes/fix-zod-errors/proposal.md", String::new(), false),
    ];
    for (path, content, expected) in cases {
        let expected = Vec::from_iter(expected.then(|| format!("change {path}")));
        assert_eq!(
            matched(&using("zod").file(path, &content), "zod"),
            expected,
            "{path}: {content}"
        );
    }
}

#[test]
fn a_usage_rule_is_a_file_a_section_or_what_a_table_points_to() {
    for path in
        [".opencode/rules/technologies/node.md", ".opencode/rules/patterns/code/validation.md"]
    {
        let folder = using("zod").file(path, "# Node\n### Schemas (Zod + Yup)\n");
        assert_eq!(matched(&folder, "zod"), [format!("usage-rule {path}")]);
        assert!(
            matched(&folder.file(path, "# Node\nNever use zod.\n```sh\n# zod\n```\n"), "zod")
                .is_empty()
        );
    }
    assert!(
        matched(&using("zod").file(".opencode/rules/technologies/README.md", "# Zod\n"), "zod")
            .is_empty()
    );

    let (own, general) =
        (".opencode/rules/technologies/zod.md", ".opencode/rules/patterns/code/a.md");
    assert_eq!(
        matched(&using("zod").file(general, "## Zod\n").file(own, ""), "zod"),
        [format!("usage-rule {own}")]
    );
    assert!(
        matched(&using("@acme/storage").file(general, "## Storage\n"), "@acme/storage").is_empty()
    );

    let design = "### Technology Adoption\n| Domain | Rule file |\n|---|---|\n| zod | `patterns/code/input.md` |\n";
    let folder = using("zod").file(DESIGN, design);
    assert_eq!(matched(&folder, "zod").len(), 1, "the rule does not exist yet");
    let folder = folder.file(".opencode/rules/patterns/code/input.md", "# Input\n");
    assert_eq!(matched(&folder, "zod")[1], "usage-rule .opencode/rules/patterns/code/input.md");
}

#[test]
fn all_four_records_make_a_technology_documented() {
    let entity =
        "apiVersion: a/v1\nkind: Resource\nmetadata: {name: acme-ui}\nspec: {type: library}\n";
    let folder = using("@acme/ui")
        .file("openspec/changes/adopt-acme-ui/design.md", "## Context\n")
        .file(".opencode/rules/technologies/web/acme-ui.md", "")
        .file(".entities/resource-acme-ui.yaml", entity)
        .link(
            "docs/adrs/0001-2026-03-01-adopt-acme-ui.md",
            "../../openspec/changes/adopt-acme-ui/design.md",
        );
    assert_eq!(list(&audit(&folder)["documented"]), ["@acme/ui"]);

    assert!(
        matched(&using("zod").file("a/fixtures/docs/adr/1.md", "# Adopt zod\n"), "zod").is_empty()
    );
    let dangling = using("zod").link("docs/adr/0001-adopt-zod.md", "gone.md");
    assert!(matched(&dangling, "zod").is_empty());
}
