"""A hook for MkDocs. It adds the pages that are made from the sources, and the links to them."""

import ast
import itertools
import posixpath
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[1]
MODULES = ["approx", "match", "turbo", "linalg", "dag", "dask"]
# The pages that have another place in the repository.
MOVED = {"index.md": "README.md", "changelog.md": "CHANGELOG.md"}
LINK = re.compile(r"(?<=\]\()(?![a-z]+:)([^)#]+)")
LANGUAGES = {".c": "c", ".h": "c", ".cpp": "cpp", ".hpp": "cpp", ".py": "python", ".txt": "cmake"}
CONVENTIONS = """
Beside the errors that each callable lists, a GPU's failure raises `RuntimeError`.
[Arrays and GPUs](../arrays.md) says which arrays are taken, and where the results lie.
"""
DOXYGEN = """
PROJECT_NAME = warpcomb
INPUT = include
RECURSIVE = YES
STRIP_FROM_PATH = include
STRIP_FROM_INC_PATH = include
EXTRACT_ALL = YES
JAVADOC_AUTOBRIEF = YES
MACRO_EXPANSION = YES
PREDEFINED = WARPCOMB_EXPORT= WARPCOMB_BEGIN_EXPORTS= WARPCOMB_END_EXPORTS=
SORT_MEMBER_DOCS = NO
GENERATE_TREEVIEW = YES
GENERATE_LATEX = NO
GENERATE_XML = YES
XML_PROGRAMLISTING = NO
HAVE_DOT = NO
QUIET = YES
WARN_AS_ERROR = FAIL_ON_WARNINGS
"""


def source_of(page: str) -> str:
    return MOVED.get(page, f"docs/{page}")


def targets_in(text: str, page: str) -> dict[str, str]:
    """Map each link to its path from the repository's root."""
    folder = posixpath.dirname(source_of(page))
    return {link: posixpath.normpath(posixpath.join(folder, link)) for link in LINK.findall(text)}


def page_for(path: str) -> str:
    if moved := [page for page, source in MOVED.items() if source == path]:
        return moved[0]
    is_page = path.startswith("docs/") and (ROOT / path).is_file()
    return path.removeprefix("docs/") if is_page else f"source/{path}.md"


def list_source(path: str) -> str:
    """Show a file, or the names in a folder."""
    if (ROOT / path).is_dir():
        files = sorted(x.relative_to(ROOT / path) for x in (ROOT / path).rglob("*") if x.is_file())
        text = "\n".join(map(str, files))
    else:
        text = (ROOT / path).read_text()
    head = f"---\nsearch: {{exclude: true}}\n---\n# {path}\n"
    return f"{head}\n````{LANGUAGES.get(Path(path).suffix, 'text')}\n{text}\n````\n"


def python_reference(module: str) -> str:
    source = ROOT / "python" / module.replace(".", "/")
    tree = ast.parse(
        (source / "__init__.py" if source.is_dir() else source.with_suffix(".py")).read_text()
    )
    names = next(
        ast.literal_eval(x.value)
        for x in tree.body
        if isinstance(x, ast.Assign) and ast.unparse(x.targets[0]) == "__all__"
    )
    submodules = MODULES if module == "warpcomb" else []
    # A record's fields are listed although they have no docstrings.
    code = "".join(path.read_text() for path in ROOT.glob("python/warpcomb/**/*.py"))
    records = re.findall(
        r"^class (\w+)\((?:NamedTuple|TypedDict|Columns|Options|_Times|_Scen)", code, re.M
    )
    fields = "    options: {show_if_no_docstring: true, inherited_members: true}\n"
    members = (
        f"::: {module}.{x}\n{fields * (x in [*records, 'Segmentation'])}"
        for x in names
        if x not in submodules and x[0] != "_"
    )
    return "\n".join([f"# {module}\n", f"{ast.get_docstring(tree)}\n", CONVENTIONS, *members])


def text_of(element: ElementTree.Element, path: str) -> str:
    return " ".join("".join(x.itertext()) for x in element.iterfind(path)).strip()


def gaps_in(function: ElementTree.Element) -> Iterator[str]:
    """Name what a function's comment lacks. Without parameters, its result may describe it."""
    name, summary = text_of(function, "name"), text_of(function, "briefdescription")
    types = [text_of(x, "type") for x in function.iterfind("param")]
    if (
        name.startswith(("~", "operator="))
        or types == [f"{name} &&"]
        or text_of(function, "argsstring").endswith(("=default", "=delete"))
        or summary.startswith("For warpcomb")
    ):
        return
    parameters = [text_of(x, "declname") for x in function.iterfind("param[declname]")]
    result = text_of(function, ".//simplesect[@kind='return']")
    if not summary and (parameters or not result):
        yield "a description"
    described = {
        text_of(x, ".//parametername")
        for x in function.iterfind(".//parameterlist[@kind='param']/parameteritem")
        if text_of(x, "parameterdescription")
    }
    yield from (f"@param {x}" for x in parameters if x not in described)
    result_type = text_of(function, "type").removeprefix("constexpr").strip()
    if not result and result_type not in ("", "void"):
        yield "@return"


def check_comments(xml: Path) -> None:
    """Fail on a gap. Doxygen's warnings of missing comments cannot be aimed at functions alone."""
    public = ".//memberdef[@kind='function'][@prot='public']"
    faults = {
        f"{place.get('file')}:{place.get('line')}: {text_of(function, 'name')} lacks {gap}"
        for path in xml.glob("*.xml")
        for function in ElementTree.parse(path).iterfind(public)
        for place in function.iterfind("location")
        for gap in gaps_in(function)
    }
    if faults:
        raise PluginError("\n".join(sorted(faults)))


def cpp_reference(config: MkDocsConfig) -> list[File]:
    """Doxygen's pages, and one of ours that leads to them."""
    folder = ROOT / "build/doxygen"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    settings = f"{DOXYGEN}OUTPUT_DIRECTORY = {folder}\nHTML_OUTPUT = cpp\n"
    subprocess.run(["doxygen", "-"], input=settings, text=True, check=True, cwd=ROOT)
    check_comments(folder / "xml")
    made = sorted(x.relative_to(folder) for x in folder.glob("cpp/**/*") if x.is_file())
    rows = []
    for header in sorted((ROOT / "include").rglob("*.h*")):
        name = header.relative_to(ROOT / "include")
        page = next(
            x
            for x in made
            if x.suffix == ".html"
            and f"<title>warpcomb: {name} File Reference" in (folder / x).read_text()
        )
        summary = re.split(
            r"(?<=\.) ", " ".join(re.findall(r"^/[/*] ?(.*)", header.read_text(), re.M))
        )[0]
        rows.append(f"| [{name}](../{page}) | {summary} |")
    text = "# C++ and C\n\n[The reference](../cpp/index.html) has a search of its own.\n\n"
    index = File.generated(
        config, "reference/cpp.md", content=text + "| header | |\n| --- | --- |\n" + "\n".join(rows)
    )
    return [index, *(File.generated(config, str(x), abs_src_path=str(folder / x)) for x in made)]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for page, source in MOVED.items():
        files.append(File.generated(config, page, content=(ROOT / source).read_text()))
    linked = {
        path
        for file in files.documentation_pages()
        for path in targets_in(file.content_string, file.src_uri).values()
    }
    for path in sorted(linked):
        if (page := page_for(path)).startswith("source/"):
            files.append(
                File.generated(
                    config, page, content=list_source(path), inclusion=InclusionLevel.NOT_IN_NAV
                )
            )
    for module in ["warpcomb", *(f"warpcomb.{x}" for x in MODULES)]:
        page = f"reference/{module.split('.')[-1]}.md"
        files.append(File.generated(config, page, content=python_reference(module)))
    for file in cpp_reference(config):
        files.append(file)
    return files


def align(table: re.Match[str]) -> str:
    """Markdown would turn a command's tabs into four spaces."""
    rows = [line.split("\t") for line in table[0].splitlines()]
    widths = [max(map(len, column)) for column in itertools.zip_longest(*rows, fillvalue="")]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    own = page.file.src_uri
    if own.startswith(("source/", "reference/")):
        return markdown
    markdown = re.sub(r"(?:^.*\t.*\n)+", align, markdown, flags=re.M)
    targets = targets_in(markdown, own)
    return LINK.sub(
        lambda x: posixpath.relpath(page_for(targets[x[0]]), posixpath.dirname(own) or "."),
        markdown,
    )
