"""The manual, held against the binary and the code. test_shipping.py follows the parts that need the emulated stack."""

import json
import re
import shlex
import shutil
import subprocess
from urllib.parse import quote

import pytest
import yaml

from hosts import BINARY, embedded, environment
from manual import DOCS, PAGES, ROOT, blocks, first_column, fits, follow, prose, section

SAMPLES = ROOT / "ontologies/samples"
EVERYWHERE = {"--help", "--json", "--project", "--data", "--url", "--token"}


def name(page):
    return str(page.relative_to(ROOT))


def ontact(*arguments):
    done = subprocess.run(
        [BINARY, *arguments],
        env=environment({}, {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, f"ontact {shlex.join(map(str, arguments))}\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr


def rust(*folders):
    """The code under these folders, without its unit tests."""
    files = [file for folder in folders for file in sorted((ROOT / folder).rglob("*.rs"))]
    return "\n".join(file.read_text().split("#[cfg(test)]\nmod tests")[0] for file in files)


def spans(markdown):
    return re.findall(r"`([^`]+)`", markdown)


# Following the pages


def test_the_tutorial_does_what_it_shows(tmp_path):
    embedded_part, _ = (DOCS / "tutorial.md").read_text().split("\n## Deploy it\n")
    follow(embedded_part, tmp_path)


@pytest.mark.parametrize("page", sorted((DOCS / "handlers").glob("*.md")), ids=name)
def test_a_handlers_example_passes_its_test_in_a_new_project(page, tmp_path):
    ontact("init", tmp_path)
    follow(page.read_text(), tmp_path)
    ontact("test", "--faults", "--project", tmp_path)


@pytest.mark.parametrize(
    "commands", ["echo 'run 1: failed'", "echo 'run 1: done'; echo more", "echo 'run 1: done'; false"]
)
def test_a_page_that_shows_something_else_fails(commands, tmp_path):
    assert fits("run …:  done", "run 1: done\n")
    with pytest.raises(AssertionError):
        follow(f"```sh\n{commands}\n```\n```text\nrun …: done\n```\n", tmp_path)


# Examples that aren't whole files


def examples(*languages):
    found = [(page, block) for page in PAGES for block in blocks(page.read_text())]
    return [
        pytest.param(block, id=name(page)) for page, block in found if block.language in languages and not block.file
    ]


def place(block, project):
    """Puts an example into a copy of its sample, and returns the command that judges it."""
    sample = SAMPLES / (block.sample or "starter")
    shutil.copytree(sample, project)
    if block.language == "toml" and "[project]" in block.text:
        shutil.rmtree(project / "actions")
        shutil.rmtree(project / "model")
        shutil.rmtree(project / "data")
        (project / "ontact.toml").write_text(block.text)
    elif block.language == "toml":
        settings = (sample / "ontact.toml").read_text()
        for table in re.findall(r"^\[[\w.]+\]", block.text, re.MULTILINE):
            settings = re.sub(rf"^{re.escape(table)}\n(?:[^\[\n].*\n|\n)*", "", settings, flags=re.MULTILINE)
        (project / "ontact.toml").write_text(f"{settings}\n{block.text}")
    elif block.language == "turtle":
        files = [*sample.glob("model/*.ttl"), *(ROOT / "ontologies/vocabulary").glob("*.ttl")]
        prefixes = {line for file in files for line in file.read_text().splitlines() if line.startswith("@prefix")}
        (project / "model/example.ttl").write_text("\n".join([*sorted(prefixes), block.text]))
    elif isinstance(example := yaml.safe_load(block.text), list):
        (project / "golden.yaml").write_text(block.text)
        return ["golden", "check"]
    elif "script" in example:
        (project / "tests/example.yaml").write_text(block.text)
        return ["test", "example"]
    else:
        for file in project.glob("actions/*"):
            if all(yaml.safe_load(file.read_text())[key] == example[key] for key in ("class_name", "action_name")):
                file.unlink()
        (project / "actions/example.yaml").write_text(block.text)
    return ["check"]


@pytest.mark.parametrize("block", examples("toml", "turtle", "yaml"))
def test_an_example_compiles_in_its_sample_with_no_warning(block, tmp_path):
    if block.sample == "prometheus":
        assert yaml.safe_load(block.text)["scrape_configs"]
    else:
        assert "warning" not in ontact(*place(block, tmp_path / "project"), "--project", tmp_path / "project")


@pytest.mark.parametrize("block", examples("json"))
def test_json_parses(block):
    json.loads(block.text)


@pytest.mark.parametrize("block", examples("sparql"))
def test_a_host_answers_a_query(block, tmp_path):
    with embedded(SAMPLES / (block.sample or "supply-chain"), tmp_path, environment({}, {})) as host:
        assert "results" in host.caller("olu", "admin").get(f"/v1/sparql?query={quote(block.text)}")


def test_every_block_is_of_a_kind_that_is_checked():
    for page in PAGES:
        for block in blocks(page.read_text()):
            assert block.file or block.language in (
                "sh",
                "text",
                "toml",
                "turtle",
                "yaml",
                "json",
                "sparql",
                "mermaid",
            ), page
            followed = page.parent.name == "handlers" or page.name in ("tutorial.md", "deploying.md")
            assert followed or not block.file, f"nothing saves and runs {block.file} of {page}"


def command_lines(page):
    scripts = [block.text.replace("\\\n", " ") for block in blocks(page.read_text()) if block.language == "sh"]
    for text in scripts + [span.replace("\n", " ") for span in spans(prose(page))]:
        for start in re.finditer(r"""(?:^|[(|&;{] ?)(?:ontact|"\$ONTACT_BIN") (?=[a-z-])""", text, re.MULTILINE):
            # A command inside another is one word here, and is found in its own turn.
            line = re.sub(r'"\$\([^()]*\)"', "VALUE", text[start.end() :].split("\n")[0])
            yield shlex.split(re.match(r"""(?:'[^']*'|"[^"]*"|[^|&;)>#'"])*""", line)[0])


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_parser_accepts_each_command_line(page):
    for words in command_lines(page):
        assert "Usage:" in ontact(*words, "--help")


# Nothing is missing, and nothing is invented


def commands(*above):
    usage = ontact(*above, "--help")
    listed = re.search(r"^Commands:\n((?:  .*\n)+)", usage, re.MULTILINE)
    if not listed:
        return {" ".join(above): set(re.findall(r"^ +(?:-\w, )?(--[\w-]+)", usage, re.MULTILINE)) - EVERYWHERE}
    below = set(re.findall(r"^  (\S+)", listed[1], re.MULTILINE)) - {"help"}
    return {command: options for word in below for command, options in commands(*above, word).items()}


def test_commands_and_options():
    documented = {}
    for synopsis in first_column(prose(DOCS / "cli.md")):
        command = re.match(r"[a-z]+( [a-z]+)?", synopsis)[0]
        documented.setdefault(command, set()).update(re.findall(r"--[\w-]+", synopsis))
    assert documented == commands()


def test_routes():
    code = rust("shared/api/src")
    for constant, value in re.findall(r'const (\w+): &str = "(/[^"]*)"', code):
        code = re.sub(rf'&format!\("\{{\}}([^"]*)", [\w:]*{constant}\)', rf'"{value}\1"', code)
        code = re.sub(rf"\.route\([\w:]*{constant},", f'.route("{value}",', code)
    routes = re.findall(r'\.route\(\s*"([^"]+)",\s*(.*)', code)
    assert len(routes) == code.count(".route("), "a route is written in a way that this can't read"
    served = {
        f"{verb.upper()} {path}"
        for path, rest in routes
        for verb in re.findall(r"\b(get|post|put|patch|delete)\(", rest)
    }
    assert first_column(section("http.md", "HTTP API")) == served


def refusal_codes():
    return set(re.findall(r'Self::\w+\(_\) => "(\w+)"', (ROOT / "shared/engine/src/refusal.rs").read_text()))


def test_refusal_codes():
    assert first_column(section("errors.md", "Refusals")) - {"code"} == refusal_codes()


def test_a_runs_error_codes():
    code = rust("shared/engine/src")
    made = set(re.findall(r'\b(?:Failure::new|failed|fail|refuse)\(\s*"([a-z_]+)",', code))
    chosen = re.findall(r"\bcode(?:, \w+\))? = [^;]*;", code)
    made |= {word for statement in chosen for word in re.findall(r'(?:[=({] ?)"([a-z_]+)"', statement)}
    assert first_column(section("errors.md", "A run's errors")) - {"code"} - refusal_codes() == made - refusal_codes()


def test_the_compilers_messages():
    snapshots = "".join(file.read_text() for file in (ROOT / "shared/compiler/tests").rglob("*.snap"))
    said = snapshots + rust("shared/compiler/src")
    assert [words for words in first_column(section("errors.md", "The compiler")) if words not in said] == []


def test_alarms_and_parameters():
    template = (ROOT / "template.yaml").read_text()
    alarms = re.findall(r"^  (\w+):\n +Type: AWS::CloudWatch::Alarm", template, re.MULTILINE)
    assert first_column(section("operations.md", "Alarms")) == set(alarms)
    parameters = re.search(r"^Parameters:\n((?:[ #].*\n|\n)+)", template, re.MULTILINE)[1]
    assert first_column(section("aws.md", "Parameters")) == set(re.findall(r"^  (\w+):", parameters, re.MULTILINE))


def test_limits():
    fields = re.search(r"pub struct Limits \{(.*?)\}", rust("shared/model/src"), re.DOTALL)[1]
    assert first_column(section("project-files.md", "`[limits]`")) == set(re.findall(r"pub (\w+):", fields))


def keys(schema):
    if isinstance(schema, dict):
        yield from schema.get("properties", {})
    for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else []:
        yield from keys(part)


@pytest.mark.parametrize(
    ("kind", "pages"),
    [("project", "project-files events"), ("action", "project-files events graph"), ("test", "testing http golden")],
)
def test_the_keys_of_each_kind_of_file(kind, pages):
    texts = [DOCS / f"{page}.md" for page in pages.split()]
    shown = [part for page in texts for part in spans(prose(page)) + [block.text for block in blocks(page.read_text())]]
    assert set(keys(json.loads(ontact("schema", kind)))) - set(re.findall(r"\w+", " ".join(shown))) == set()


def test_terms_and_variables_exist():
    manual = "\n".join(page.read_text() for page in PAGES)
    vocabulary = "\n".join(file.read_text() for file in (ROOT / "ontologies/vocabulary").glob("*.ttl"))
    term = r"(?<![\w:])(?:rars-\w+|ontact|claude|openai):\w+"
    # The engine alone writes the terms of provenance, so no project's vocabulary has them.
    written = {
        f"ontact:{word}"
        for word in re.findall(r'"(?:urn:ontact:)?(\w+)"', rust("shared/engine/src", "shared/model/src"))
    }
    assert set(re.findall(term, manual)) - set(re.findall(term, vocabulary)) - written == set()

    search = ["git", "grep", "-ohE", r"ONTACT_\w+", "--", ":!*.md"]
    known = set(subprocess.check_output(search, cwd=ROOT, text=True).split())
    named = set(re.findall(r"ONTACT_(?!SECRET_|SYSTEM_)\w*[A-Z0-9]\b", manual))
    assert named - known == set()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "checks/README.md", ROOT / "tests/README.md"], ids=name)
def test_links_and_paths_lead_somewhere(page):
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link
    for path in spans(prose(page)):
        if re.fullmatch(r"(shared|cli|functions|ontologies|checks|benches)/[\w./-]+", path):
            assert (ROOT / path).exists(), path


def test_the_readme_leads_to_every_page():
    assert {f"({name(page)})" for page in PAGES[1:]} - set(
        re.findall(r"\(docs/[\w/-]+\.md\)", PAGES[0].read_text())
    ) == set()
