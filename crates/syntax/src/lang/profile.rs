//! What differs between languages. Other code asks what a language does, and never which one it is.

use sayso_model::{CommandLine, Grasp, Language};

use super::other;
use crate::ir::Program;

/// Parsing takes up to a hundred times the text's size in memory.
const MAX_SHARED_BYTES: usize = 4 << 20;

pub struct Profile {
    /// The language whose runtime and catalog it has, which is nearly always itself.
    pub family: Language,
    /// The file extensions, fence labels and interpreters that stand for it.
    pub names: &'static [&'static str],
    /// The programs that a document may start a script with.
    pub launchers: &'static [&'static str],
    /// The program that runs a script in isolation.
    pub interpreter: &'static str,
    /// What reports call its scripts.
    pub runtime: &'static str,
    /// The registry that its imports come from.
    pub registry: Option<Registry>,
    pub(super) parse: fn(&str) -> Program,
    /// Whether the worst text of this length could not exhaust a shared process.
    pub is_safe_to_parse: fn(&str) -> bool,
    pub grasp: Grasp,

    /// The files that a module's name could stand for.
    pub module_paths: fn(&str) -> Vec<String>,
    /// What the catalog calls a module from outside.
    pub api_name: fn(&str) -> String,
    pub folders_are_packages: bool,
    /// The files of a folder share their names, with no import between them.
    pub folder_is_module: bool,
    /// The files that mark the top of a project.
    pub manifests: &'static [&'static str],
    /// Text by which source shows that it serves MCP tools.
    pub server_marks: &'static [&'static str],
    /// A comment at the top of a file can name its encoding.
    pub declares_encoding: bool,
    /// In a notebook, `!command` runs the shell.
    pub has_shell_escapes: bool,

    /// What a name stands for when the code has not set it.
    pub unset_name: fn(&str) -> Unset,
    /// Statements yield their output, and commands are the way to call.
    pub runs_commands: bool,
    /// Every value is text, a list is its words, arguments are `$1` and on, and a function answers
    /// with an exit status.
    pub has_only_words: bool,
    /// Commands take `-Name value` in any case, and `param(…)` declares that.
    pub has_cmdlets: bool,
    pub assignment_is_global: bool,
    /// A method gets its object as the first parameter.
    pub passes_receiver: bool,
    /// In a method, a bare name can be a member of its object.
    pub has_implicit_receiver: bool,
    /// A served tool gets each argument as a parameter, rather than all in one object.
    pub spreads_tool_arguments: bool,
    /// The index of a script's first argument in `argv`.
    pub first_argument: &'static str,
    pub command_line: CommandLine,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Registry {
    Node,
    Python,
}

pub enum Unset {
    Text(&'static str),
    StandardInput,
    AllArguments,
    /// Such as `$1`.
    Argument,
    EnvironmentVariable,
    WholeEnvironment,
    /// Text that is known only at run time.
    Hole,
    Unknown,
    /// A built-in, or a name that an import brought in.
    Outside,
}

impl Profile {
    /// What a profile starts from.
    pub(super) const PLAIN: Self = Self {
        family: Language::Other,
        names: &[],
        launchers: &[],
        interpreter: "node",
        runtime: "other",
        registry: None,
        parse: other::scan,
        is_safe_to_parse: |text| text.len() <= MAX_SHARED_BYTES,
        grasp: Grasp::Full,
        module_paths: |_| Vec::new(),
        api_name: |module| module.replace('/', "."),
        folders_are_packages: false,
        folder_is_module: false,
        manifests: &[],
        server_marks: &[],
        declares_encoding: false,
        has_shell_escapes: false,
        unset_name: |_| Unset::Outside,
        runs_commands: false,
        has_only_words: false,
        has_cmdlets: false,
        assignment_is_global: false,
        passes_receiver: false,
        has_implicit_receiver: false,
        spreads_tool_arguments: false,
        first_argument: "2",
        command_line: CommandLine::USUAL,
    };
}
