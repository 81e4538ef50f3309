//! The agents in which a guard can stand.

use std::path::PathBuf;

sayso_model::words! {
    #[derive(strum::VariantNames)]
    pub enum Agent {
        ClaudeCode,
        Codex,
        GeminiCli,
        Copilot,
        Opencode,
        Cursor,
        Openclaw,
    }
}

impl Agent {
    pub fn all() -> Vec<Self> {
        enumset::EnumSet::all().iter().collect()
    }

    /// The name of its file of places.
    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
            Self::GeminiCli => "Gemini CLI",
            Self::Copilot => "Copilot and VS Code",
            Self::Opencode => "OpenCode",
            Self::Cursor => "Cursor",
            Self::Openclaw => "OpenClaw",
        }
    }

    /// Whether it loads a skill that lies inside another.
    pub fn finds_skills_in_skills(self) -> bool {
        !matches!(self, Self::ClaudeCode | Self::GeminiCli)
    }

    /// The folder of the user's settings.
    pub fn home(self) -> Option<PathBuf> {
        let (variables, usual): (&[(&str, &str)], _) = match self {
            Self::ClaudeCode => (&[("CLAUDE_CONFIG_DIR", "")], ".claude"),
            Self::Codex => (&[("CODEX_HOME", "")], ".codex"),
            Self::GeminiCli => (&[("GEMINI_CLI_HOME", ".gemini")], ".gemini"),
            Self::Copilot => (&[("COPILOT_HOME", "")], ".copilot"),
            Self::Opencode => (&[("XDG_CONFIG_HOME", "opencode")], ".config/opencode"),
            Self::Cursor => (&[], ".cursor"),
            Self::Openclaw => {
                (&[("OPENCLAW_STATE_DIR", ""), ("OPENCLAW_HOME", ".openclaw")], ".openclaw")
            }
        };
        let moved = variables.iter().find_map(|(name, below)| {
            Some(PathBuf::from(std::env::var_os(name).filter(|it| !it.is_empty())?).join(below))
        });
        moved.or_else(|| Some(etcetera::home_dir().ok()?.join(usual)))
    }

    /// The folder of the administrator's settings.
    pub fn managed_home(self) -> Option<PathBuf> {
        let [linux, macos, windows] = match self {
            Self::ClaudeCode => [
                "/etc/claude-code",
                "/Library/Application Support/ClaudeCode",
                r"C:\Program Files\ClaudeCode",
            ],
            Self::Codex => ["/etc/codex", "/etc/codex", r"C:\ProgramData\OpenAI\Codex"],
            Self::GeminiCli => [
                "/etc/gemini-cli",
                "/Library/Application Support/GeminiCli",
                r"C:\ProgramData\gemini-cli",
            ],
            Self::Copilot => {
                ["/etc/github-copilot", "/etc/github-copilot", r"C:\ProgramData\GitHub\Copilot"]
            }
            Self::Opencode => [
                "/etc/opencode",
                "/Library/Application Support/opencode",
                r"C:\ProgramData\opencode",
            ],
            Self::Cursor => {
                ["/etc/cursor", "/Library/Application Support/Cursor", r"C:\ProgramData\Cursor"]
            }
            Self::Openclaw => return None,
        };
        let folder = match std::env::consts::OS {
            "macos" => macos,
            "windows" => windows,
            _ => linux,
        };
        // As for `make install`: a packager writes below a folder that becomes the root.
        let staged = std::env::var_os("DESTDIR").map(|root| PathBuf::from(root).join(&folder[1..]));
        Some(staged.filter(|_| cfg!(unix)).unwrap_or_else(|| folder.into()))
    }

    /// What it gives a hook no way to stop.
    pub fn blind_spots(self) -> &'static [&'static str] {
        match self {
            Self::ClaudeCode => {
                &["skills of a folder that only `--plugin-dir` or `--add-dir` names"]
            }
            Self::Codex => &[
                "anything, until you trust the hook in Codex's `/hooks`; the managed guard needs no trust",
                "a skill that is read in a shell which is already open, since Codex has no event for skills",
            ],
            Self::GeminiCli | Self::Copilot => {
                &["a skill, if the hook hangs: it has no way to fail closed on a time-out"]
            }
            Self::Opencode => &["anything, when it is started with `--pure`"],
            Self::Cursor => {
                &["a skill that it loads with no file read; it documents no event for skills"]
            }
            Self::Openclaw => &[
                "a command that a skill dispatches straight to a tool, and prompts on some runners",
            ],
        }
    }
}
