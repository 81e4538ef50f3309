//! Where requests go, and in which protocol, given the URL that the user typed.

use ureq::http::Uri;

use crate::policy::settings::Api;

pub struct Address {
    pub api: Api,
    pub uri: Uri,
}

impl Address {
    /// Takes a host, a base URL or a whole route, and keeps its query.
    pub fn parse(url: &str, api: Option<Api>) -> Result<Self, String> {
        let not_a_url =
            |cause: &dyn std::fmt::Display| format!("the endpoint's URL is not valid: {cause}");
        let typed: Uri = url.parse().map_err(|cause| not_a_url(&cause))?;
        let (Some(scheme), Some(authority)) = (typed.scheme(), typed.authority()) else {
            return Err(not_a_url(&"it must start with https:// or http://"));
        };

        let path = typed.path().trim_end_matches('/');
        let suggests_anthropic = is_at(&typed, "anthropic.com") || path.ends_with("/messages");
        let api = api.unwrap_or(if suggests_anthropic { Api::Anthropic } else { Api::Openai });
        let route = match api {
            Api::Anthropic => "/messages",
            Api::Openai => "/chat/completions",
        };
        let base = if path.is_empty() { "/v1" } else { path.trim_end_matches(route) };
        let query = typed.query().map(|query| format!("?{query}")).unwrap_or_default();

        let uri = format!("{scheme}://{authority}{base}{route}{query}")
            .parse()
            .map_err(|cause| not_a_url(&cause))?;
        Ok(Self { api, uri })
    }

    pub fn is_openai(&self) -> bool {
        is_at(&self.uri, "openai.com")
    }

    /// A vendor's key goes to that vendor alone.
    pub fn key(&self) -> Option<String> {
        let vendors = [("openai.com", "OPENAI_API_KEY"), ("anthropic.com", "ANTHROPIC_API_KEY")];
        let vendors_variable =
            vendors.into_iter().find(|(domain, _)| is_at(&self.uri, domain)).map(|(_, name)| name);
        let variables = ["SAYSO_REVIEW_KEY"].into_iter().chain(vendors_variable);
        variables.filter_map(|name| std::env::var(name).ok()).find(|key| !key.is_empty())
    }
}

fn is_at(uri: &Uri, domain: &str) -> bool {
    let host = uri.host().unwrap_or_default().to_ascii_lowercase();
    uri.scheme_str() == Some("https") && (host == domain || host.ends_with(&format!(".{domain}")))
}
