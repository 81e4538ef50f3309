//! Actions and base images against their lists.

use std::collections::BTreeMap;

use sayso_audits::rules;
use sayso_model::{file_name, has_word};
use sayso_schema::tech::{Category, Domain, Matched, TechGap, TechSettings, Technology};

use super::policy::fits;
use super::{Judgement, Seen};
use crate::facts::{Fact, Image, Listed};

const CONFIGURATION: &str = "sayso.toml";

struct Lists<'f> {
    policy: &'f TechSettings,
    /// Each entry with its document.
    entries: Vec<(&'f Listed, &'f str)>,
}

/// The document that approves a use, and what is wrong with it.
type Ruling<'f> = (Option<&'f str>, Vec<TechGap>);

pub fn judge(seen: &[Seen], policy: &TechSettings, has_decisions: bool, judged: &mut Judgement) {
    let entries = seen.iter().filter_map(|seen_at| {
        if let Fact::Listed(entry) = seen_at.fact() { Some((entry, seen_at.path)) } else { None }
    });
    let lists = Lists { policy, entries: entries.collect() };
    let lists_any = |of_images| {
        lists.entries.iter().any(|(it, _)| matches!(it, Listed::TrustedImages(_)) == of_images)
    };
    let has_actions = policy.approved_actions.is_some() || lists_any(false);
    let has_images = policy.trusted_images.is_some() || lists_any(true);

    let mut inventory = BTreeMap::new();
    let mut gaps: BTreeMap<_, TechGap> = BTreeMap::new();
    for (index, &it) in seen.iter().enumerate() {
        let (name, category, judgement) = match it.fact() {
            Fact::Action { name, version } => {
                (name, Category::Action, has_actions.then(|| lists.action(it, name, version)))
            }
            Fact::Image(image) if !it.is_in_test() => {
                let earlier = seen[..index].iter().rev().take_while(|other| other.path == it.path);
                (
                    &image.name,
                    Category::BaseImage,
                    has_images.then(|| lists.image(it, image, earlier)),
                )
            }
            _ => continue,
        };
        if let Some((_, reason)) = policy.ignore.iter().find(|(pattern, _)| fits(pattern, name)) {
            judged.leave_out(name, category, reason);
            continue;
        }
        let (document, faults) = judgement.unwrap_or_else(|| {
            (None, has_decisions.then(|| no_list(it, category)).into_iter().collect())
        });
        let technology = inventory.entry((category, name)).or_insert_with(|| Technology {
            name: name.clone(),
            category,
            is_documented: true,
            seen: Vec::new(),
            matched: Vec::from_iter(
                document.map(|path| Matched { check: "approval".into(), document: path.into() }),
            ),
        });
        technology.is_documented &= document.is_some() && faults.is_empty();
        technology.seen.push(it.place());
        for gap in faults {
            let key = (gap.message.clone(), gap.identity().2.map(str::to_owned));
            let matched = technology.matched.clone();
            gaps.entry(key)
                .and_modify(|first| first.seen.push(it.place()))
                .or_insert(TechGap { matched, ..gap });
        }
    }
    judged.inventory.extend(inventory.into_values());
    judged.gaps.extend(gaps.into_values());
}

fn no_list(it: Seen, category: Category) -> TechGap {
    let (domain, used, list) = match category {
        Category::Action => (Domain::GithubActions, "actions", "approved-actions"),
        _ => (Domain::BaseImages, "base images", "trusted-images"),
    };
    it.gap(
        rules::NO_APPROVAL_LIST,
        domain,
        Category::Policy,
        list,
        format!("{used} are used, but no list approves any"),
    )
    .lacking("list")
}

impl<'f> Lists<'f> {
    fn action(&self, it: Seen, name: &str, version: &str) -> Ruling<'f> {
        let gap = |rule, missing, message| {
            it.gap(rule, Domain::GithubActions, Category::Action, name, message).lacking(missing)
        };
        // Approving a repository approves the actions in its folders.
        let covers = |listed: &str| fits(listed, name) || fits(&format!("{listed}/*"), name);
        let is_version = |listed: &str| {
            version == listed || version.strip_prefix(listed).is_some_and(|it| it.starts_with('.'))
        };
        let is_configured =
            |listed: &String| covers(listed) || fits(listed, &format!("{name}@{version}"));
        let mut document = self
            .policy
            .approved_actions
            .iter()
            .flatten()
            .any(is_configured)
            .then_some(CONFIGURATION);
        let mut remark = None;
        let mut is_rejected = false;
        for &(entry, path) in &self.entries {
            match entry {
                Listed::Rejected(action) => is_rejected |= covers(action),
                Listed::Approved { action, pin } if covers(action) => {
                    document = Some(path);
                    let other = pin.as_ref().filter(|pin| !is_version(pin));
                    let message = other.map(|pin| {
                        format!("{name}@{version} is not at the recommended pin, {pin}")
                    });
                    remark = remark.or(message
                        .map(|message| gap(rules::OTHER_ACTION_PIN, "recommended-pin", message)));
                }
                Listed::Deprecated { action, version: old, replacement }
                    if covers(action) && is_version(old) =>
                {
                    let message =
                        format!("{name}@{version} is deprecated; its replacement is {replacement}");
                    remark = Some(gap(rules::DEPRECATED_ACTION, "upgrade", message));
                }
                _ => {}
            }
        }
        if document.is_some() && !is_rejected {
            return (document, remark.into_iter().collect());
        }

        let standing =
            if is_rejected { "is listed as not approved" } else { "is not an approved action" };
        let task = Some(format!("Critical: unapproved action {name} in {}", it.path));
        (
            None,
            vec![TechGap {
                task,
                ..gap(rules::UNAPPROVED_ACTION, "approval", format!("{name} {standing}"))
            }],
        )
    }

    fn image<'s>(
        &self,
        it: Seen<'s>,
        image: &Image,
        earlier: impl Iterator<Item = &'s Seen<'s>>,
    ) -> Ruling<'f> {
        let Image { written, name, .. } = image;
        let tag = image.tag.as_deref().unwrap_or("latest");
        let tagged = format!("{name}:{tag}");
        let gap = |rule, domain, missing, fault: &str| {
            it.gap(rule, domain, Category::BaseImage, written, format!("{written} {fault}"))
                .lacking(missing)
        };
        let escalated = |gap| TechGap {
            task: Some(format!("Critical: non-compliant base image {written} in {}", it.path)),
            ..gap
        };
        let covers = |glob: &str| {
            [name, &tagged]
                .iter()
                .any(|it| fits(glob, it) || fits(&format!("docker.io/library/{glob}"), it))
        };
        let configured = || self.policy.trusted_images.iter().flatten();
        let page = self
            .entries
            .iter()
            .find(|(entry, _)| matches!(entry, Listed::TrustedImages(glob) if covers(glob)));
        let document = page
            .map(|&(_, path)| path)
            .or(configured().any(|glob| covers(glob)).then_some(CONFIGURATION));
        if document.is_none() {
            return (
                None,
                vec![escalated(gap(
                    rules::UNTRUSTED_IMAGE,
                    Domain::BaseImages,
                    "approval",
                    "is not from a trusted source",
                ))],
            );
        }

        let mut faults = Vec::new();
        let is_production = !has_word(it.path, "dev development devcontainer debug local test");
        // Listing an image with `:latest` is a decision to follow it.
        if is_production
            && tag == "latest"
            && !image.has_digest
            && !configured().any(|it| *it == tagged)
        {
            faults.push(escalated(gap(
                rules::UNPINNED_IMAGE,
                Domain::BaseImages,
                "pinned-tag",
                "is not pinned to a version",
            )));
        }

        // The rules on users and runtimes come with the base-images page; a bare list says nothing
        // about them.
        if is_production && image.is_shipped && page.is_some() {
            let is_root = |user: &str| matches!(user.split(':').next(), Some("root" | "0"));
            if image
                .user
                .as_deref()
                .map_or(!has_word(&tagged, "nonroot rootless unprivileged"), is_root)
            {
                faults.push(gap(
                    rules::ROOT_IMAGE,
                    Domain::ContainerImages,
                    "non-root-user",
                    "runs as root in production",
                ));
            }
            let is_go = |fact: &Fact| matches!(fact, Fact::Image(stage) if file_name(&stage.name) == "golang");
            let expected = match file_name(name) {
                "node" => (!tag.contains("slim")).then_some("a -slim image"),
                _ if name.starts_with("gcr.io/distroless/") => None,
                _ => earlier
                    .map(|it| it.fact())
                    .chain([it.fact()])
                    .any(is_go)
                    .then_some("a distroless image"),
            };
            let fault = expected
                .map(|expected| format!("ships to production, where {expected} is called for"));
            faults.extend(fault.map(|fault| {
                gap(rules::FULL_RUNTIME_IMAGE, Domain::ContainerImages, "minimal-runtime", &fault)
            }));
        }
        (document, faults)
    }
}
