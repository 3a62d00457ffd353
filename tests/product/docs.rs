//! The manual's examples work: `sh` blocks' jevsim commands run, `toml` blocks load, and links lead somewhere.

use std::path::{Path, PathBuf};

use crate::support::*;

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths.chain([root.join("README.md")]).map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// Expects success, and gives the standard output.
fn run_in_shell(sandbox: &Sandbox, line: &str) -> String {
    let script = format!("jevsim() {{ \"$0\" \"$@\"; }}; {line}");
    let output = sandbox.command("/bin/sh").args(["-c", &script, env!("CARGO_BIN_EXE_jevsim")]).output().unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// Commands that need a key, a server or the network are in `console` blocks.
#[test]
fn the_commands_run() {
    let mut count = 0;
    for (_, page) in pages() {
        let sandbox = Sandbox::new();
        for line in blocks(&page, "sh").flat_map(str::lines).filter(|line| line.starts_with("jevsim ")) {
            run_in_shell(&sandbox, line);
            count += 1;
        }
    }
    assert!(count > 10);
}

/// A scripted chat server stands in for Ollama, and the gauntlet is cut to one puzzle of each exercise.
#[test]
fn the_walk_through_ends_in_a_score_and_an_explained_failure() {
    let (page, model) = (include_str!("../../docs/walkthrough.md"), Model::start(crate::dialects::chat));
    let sandbox = Sandbox::new()
        .with_env("JEVSIM_MODELS__SMALL__BASE_URL", &model.url)
        .with_env("JEVSIM_MODELS__SMALL__REQUESTS_PER_MINUTE", "600000");
    sandbox.write("config/local.toml", blocks(page, "toml").next().unwrap());
    let lines = blocks(page, "console").flat_map(str::lines).filter_map(|line| line.strip_prefix("$ "));
    let mut printed = String::new();
    for line in lines.filter(|line| line.starts_with("jevsim ")) {
        assert!(!line.contains("gauntlet") || line.contains("--seeds 2"), "{line} would run the whole gauntlet");
        printed += &run_in_shell(&sandbox, &line.replace("--seeds 2", "--seeds 1"));
    }
    assert!(sandbox.read_json("score/summary.json")["brains"]["small"]["index"].is_number());
    assert_says(printed, &["Its last chance was decision", "would have worked"]);
    assert!(sandbox.path("score/report.html").exists() && sandbox.path("hunt/report.html").exists());
}

#[test]
fn the_toml_examples_load() {
    let sandbox = Sandbox::new();
    for (path, page) in pages() {
        for example in blocks(&page, "toml") {
            sandbox.write("example.toml", example);
            let table: toml::Table = example.parse().unwrap_or_else(|error| panic!("{path:?}: {error}"));
            let line = match () {
                _ if table.contains_key("brains") => "eval example.toml --dry-run",
                _ if table.contains_key("seed") => "run flight --scenario example.toml",
                _ if table.contains_key("world") => "map check example.toml",
                _ if table.contains_key("moves") => "config --set flight.wording=example.toml",
                _ => "config --config example.toml",
            };
            let run = sandbox.run(line);
            assert_eq!(run.status, 0, "{path:?}: {example}: {}", run.stderr);
        }
    }
}

#[test]
fn the_links_lead_somewhere() {
    for (path, page) in pages() {
        let targets = page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(path.parent().unwrap().join(target).exists(), "{path:?} links to {target}");
        }
    }
}
