//! Installs the pages' locked npm packages and lays out the files that are served under `/vendor/`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

type Outcome = Result<(), Box<dyn Error>>;

const MANIFESTS: [&str; 2] = ["package.json", "package-lock.json"];

/// A file, or the scripts of a folder, in `node_modules`, and where it is served. `tests/tsconfig.json` mirrors this.
const SERVED: &[(&str, &str)] = &[
    ("three/build/three.module.js", "three.js"),
    ("three/build/three.core.js", "three.core.js"),
    ("three/examples/jsm/controls/OrbitControls.js", "three/controls/OrbitControls.js"),
    ("three/examples/jsm/geometries/RoundedBoxGeometry.js", "three/geometries/RoundedBoxGeometry.js"),
    ("three/examples/jsm/lines", "three/lines"),
    ("three/examples/jsm/math/ImprovedNoise.js", "three/math/ImprovedNoise.js"),
    ("three/examples/jsm/utils/BufferGeometryUtils.js", "three/utils/BufferGeometryUtils.js"),
    ("three/LICENSE", "licenses/three.txt"),
    ("lit-html/lit-html.js", "lit-html/lit-html.js"),
    ("lit-html/directive.js", "lit-html/directive.js"),
    ("lit-html/async-directive.js", "lit-html/async-directive.js"),
    ("lit-html/directive-helpers.js", "lit-html/directive-helpers.js"),
    ("lit-html/directives", "lit-html/directives"),
    ("lit-html/LICENSE", "licenses/lit-html.txt"),
    ("uplot/dist/uPlot.esm.js", "uplot.js"),
    ("uplot/dist/uPlot.min.css", "uplot.css"),
    ("uplot/LICENSE", "licenses/uplot.txt"),
    ("nanotar/dist/index.mjs", "nanotar.js"),
    ("nanotar/LICENSE", "licenses/nanotar.txt"),
    ("@cfworker/json-schema/dist/esm", "json-schema"),
    ("@fontsource-variable/inter/files/inter-latin-wght-normal.woff2", "inter.woff2"),
    ("@fontsource-variable/inter/LICENSE", "licenses/inter.txt"),
];

fn main() -> ExitCode {
    match build() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn build() -> Outcome {
    for manifest in MANIFESTS {
        println!("cargo::rerun-if-changed=static/{manifest}");
    }
    // A debug build reads the pages from disk. A release embeds them, so it must notice a new file.
    if env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_none() {
        for folder in ["css", "js", "site"] {
            println!("cargo::rerun-if-changed=static/{folder}");
        }
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let (packages, vendor) = (out.join("npm"), out.join("vendor"));
    install(&packages)?;
    if vendor.exists() {
        fs::remove_dir_all(&vendor)?;
    }
    for (source, served) in SERVED {
        lay_out(&packages.join("node_modules").join(source), &vendor.join(served))
            .map_err(|error| format!("Could not copy {source} from the npm packages: {error}"))?;
    }
    Ok(())
}

fn install(packages: &Path) -> Outcome {
    let (lock, installed) = (fs::read("static/package-lock.json")?, packages.join("installed-lock.json"));
    if fs::read(&installed).is_ok_and(|last| last == lock) {
        return Ok(());
    }
    fs::create_dir_all(packages)?;
    for manifest in MANIFESTS {
        fs::write(packages.join(manifest), fs::read(Path::new("static").join(manifest))?)?;
    }
    let npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" })
        .args(["ci", "--omit=dev", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"])
        .current_dir(packages)
        .output();
    match npm {
        Ok(output) if output.status.success() => Ok(fs::write(installed, lock)?),
        Ok(output) => Err(format!("`npm ci` failed:\n{}", String::from_utf8_lossy(&output.stderr)).into()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            Err("npm was not found. Install Node.js 20 or later: the build fetches the pages' libraries with it."
                .into())
        }
        Err(error) => Err(format!("Could not run npm: {error}").into()),
    }
}

fn lay_out(source: &Path, served: &Path) -> io::Result<()> {
    let is_script = |path: &Path| path.extension().is_some_and(|extension| extension == "js");
    if source.is_dir() {
        for entry in fs::read_dir(source)? {
            let entry = entry?;
            if is_script(&entry.path()) {
                lay_out(&entry.path(), &served.join(entry.file_name()))?;
            }
        }
        return Ok(());
    }
    served.parent().map(fs::create_dir_all).transpose()?;
    if is_script(source) {
        // A browser needs an import map for a bare name, and that is an inline script, which the pages forbid.
        let script = fs::read_to_string(source)?.replace("from 'three';", "from '/vendor/three.js';");
        fs::write(served, without_api_docs(&script))
    } else {
        fs::copy(source, served).map(drop)
    }
}

/// Three.js ships no minified build, and its doc comments are a third of its compressed size. Licences are kept.
fn without_api_docs(script: &str) -> String {
    let mut lines = script.split_inclusive('\n').peekable();
    let mut kept = String::new();
    while let Some(line) = lines.next() {
        if line.trim() == "/**" && lines.peek().is_some_and(|next| !next.contains("@license")) {
            lines.find(|line| line.contains("*/"));
        } else {
            kept.push_str(line);
        }
    }
    kept
}
